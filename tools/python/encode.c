// SPDX-License-Identifier: GPL-2.0
/* From a Python object to the library's keys: spell it as text, and let the library parse that. */
#include "core.h"

#include <endian.h>

static int refuse(struct span text, const char *error)
{
	PyErr_Format(PyExc_ValueError, "%s %s", quote_bytes(text.start, text.len), error);
	return -1;
}

static int visit_range(enum bloom_key_type type, enum bloom_op op, struct address_range range,
		       key_visitor visit, void *context)
{
	struct range_keys keys = keys_of_range(type, range, op == BLOOM_OP_TEST);
	int stop = 0;

	while (!stop && next_range_key(&keys))
		stop = visit(context, &keys.key, key_width(type));
	return stop;
}

int visit_raw(const struct filter *filter, struct span key, key_visitor visit, void *context)
{
	if (key.len > KBLOOM_MAX_KEY_BYTES)
		return refuse(key, "is too long; a key has at most 256 MiB");
	if (key.len > BLOOM_MAX_KEY_BYTES && takes_raw_bytes(filter))
		return refuse(key, problem("is too long; a key in hex has at most %d bytes", BLOOM_MAX_KEY_BYTES));
	if (filter->key.length && key.len != filter->key.length)
		return refuse(key, problem("has %zu bytes, but this filter's keys have %u", key.len,
					   filter->key.length));
	return visit(context, key.start, key.len);
}

static int visit_text(const struct filter *filter, enum bloom_op op, struct span text,
		      key_visitor visit, void *context)
{
	/* The GIL protects this, since visitors run no Python code. */
	static __u8 bytes[BLOOM_MAX_KEY_BYTES];
	struct key_format format;
	const char *error;
	struct key key;

	if (filter->key_base == BLOOM_KEY_TEXT)
		return visit_raw(filter, text, visit, context);
	format = (struct key_format){
		filter->key_base, filter->key.length, .ranges = op != BLOOM_OP_TEST, .lacks_options = true
	};
	key.bytes = bytes;
	/* Iterating over a file gives each line with its ending, which bloomctl's reader cuts off. */
	while (text.len && (span_end(text)[-1] == '\n' || span_end(text)[-1] == '\r'))
		text.len--;
	if (memchr(text.start, '\n', text.len))
		return refuse(text, "has several lines; give each as a key of its own");
	error = parse_key(&format, text, &key);
	if (error)
		return refuse(key.text, error);
	if (key.found != FOUND_KEY)
		return op == BLOOM_OP_ADD ? 0 : refuse(text, "holds no key");
	if (is_address(format.type))
		return visit_range(format.type, op, key.range, visit, context);
	return visit(context, key.bytes, key.len);
}

int visit_integer(const struct filter *filter, enum bloom_op op, __u64 magnitude, bool is_negative,
		  key_visitor visit, void *context)
{
	char digits[sizeof("-18446744073709551615")], *end = digits + sizeof(digits), *start = end;
	size_t width = integer_width(filter);

	if (!is_negative && (width == 8 || (width == 4 && magnitude <= UINT32_MAX)))
		return visit(context, &(__le64){ htole64(magnitude) }, width);
	/* snprintf() would take longer than the filter does. */
	do {
		*--start = '0' + magnitude % 10;
		magnitude /= 10;
	} while (magnitude);
	if (is_negative)
		*--start = '-';
	return visit_text(filter, op, (struct span){ start, end - start }, visit, context);
}

/*
 * A tuple of the ipaddress module's classes, with the two of addresses first. Without @may_import,
 * it is NULL until some key has needed the module.
 */
static PyObject *ipaddress_types(bool may_import)
{
	static PyObject *types;
	PyObject *module;

	if (types || !may_import)
		return types;
	module = PyImport_ImportModule("ipaddress");
	if (!module)
		return NULL;
	types = Py_BuildValue("NNNN", PyObject_GetAttrString(module, "IPv4Address"),
			      PyObject_GetAttrString(module, "IPv6Address"),
			      PyObject_GetAttrString(module, "IPv4Network"),
			      PyObject_GetAttrString(module, "IPv6Network"));
	Py_DECREF(module);
	return types;
}

static int is_ipaddress(PyObject *object)
{
	PyObject *types = ipaddress_types(true);

	return types ? PyObject_IsInstance(object, types) : -1;
}

/*
 * Whether @object is one address with no zone, and if so @range is set to it. Asking for its bytes is
 * several times as fast as str(), which gets every other case. This can run Python code.
 */
static int unpack_address(PyObject *object, struct address_range *range)
{
	static PyObject *packed_name, *zone_name;
	PyObject *types = ipaddress_types(false), *type = (PyObject *)Py_TYPE(object), *member;
	bool is_plain;

	if (!types)
		return false;
	*range = ipv4_block;
	range->ipv6 = type == PyTuple_GetItem(types, 1);
	if (!range->ipv6 && type != PyTuple_GetItem(types, 0))
		return false;
	packed_name = packed_name ?: PyUnicode_InternFromString("packed");
	zone_name = zone_name ?: PyUnicode_InternFromString("scope_id");
	if (!packed_name || !zone_name)
		return -1;

	member = range->ipv6 ? PyObject_GetAttr(object, zone_name) : Py_NewRef(Py_None);
	if (member != Py_None) {
		Py_XDECREF(member);
		return member ? false : -1;
	}
	Py_DECREF(member);
	member = PyObject_GetAttr(object, packed_name);
	if (!member)
		return -1;
	is_plain = PyBytes_Check(member) && PyBytes_Size(member) == (range->ipv6 ? 16 : 4);
	if (is_plain)
		memcpy(range->first + (range->ipv6 ? 0 : IPV4_OFFSET), PyBytes_AsString(member), PyBytes_Size(member));
	memcpy(range->last, range->first, BLOOM_ADDRESS_BYTES);
	Py_DECREF(member);
	return is_plain;
}

static bool is_digest(PyObject *object)
{
	Py_buffer view;
	bool answer;

	if (!get_view(&view, object))
		return false;
	answer = holds_digests(&view, 0);
	PyBuffer_Release(&view);
	return answer;
}

/* Returns a str or a bytes that stands for @object. This can run Python code. */
static PyObject *spell(const struct filter *filter, PyObject *object)
{
	int is_an_address;

	if (PyByteArray_Check(object) || PyMemoryView_Check(object) ||
	    (takes_raw_bytes(filter) && is_digest(object)))
		return PyBytes_FromObject(object);
	if (PyIndex_Check(object) && takes_raw_bytes(filter))
		return PyErr_Format(PyExc_TypeError,
				    "an int has no length, so give this filter bytes or a str of hex digits");
	if (PyIndex_Check(object))
		return PyNumber_ToBase(object, 10);
	is_an_address = is_ipaddress(object);
	if (is_an_address)
		return is_an_address < 0 ? NULL : PyObject_Str(object);
	return PyErr_Format(PyExc_TypeError,
			    "a key is a str, bytes, an int or an ipaddress object, not %R", Py_TYPE(object));
}

static struct span span_of_bytes(PyObject *bytes)
{
	return (struct span){ PyBytes_AsString(bytes), PyBytes_Size(bytes) };
}

static int visit_str(struct filter *filter, enum bloom_op op, PyObject *str, key_visitor visit,
		     void *context)
{
	Py_ssize_t len;
	const char *utf8 = PyUnicode_AsUTF8AndSize(str, &len);
	PyObject *bytes;
	int result = -1;

	if (utf8)
		return visit_text(filter, op, (struct span){ utf8, len }, visit, context);
	/* In file names and arguments, Python keeps bytes that are not UTF-8 as lone surrogates. */
	PyErr_Clear();
	bytes = PyUnicode_AsEncodedString(str, "utf-8", "surrogateescape");
	/* The garbage collector may have run, and another thread with it. */
	if (bytes && filter_allows(filter, op))
		result = visit_text(filter, op, span_of_bytes(bytes), visit, context);
	Py_XDECREF(bytes);
	return result;
}

int visit_keys(struct filter *filter, enum bloom_op op, PyObject *object, key_visitor visit,
	       void *context)
{
	struct address_range address;
	PyObject *spelling;
	int result;

	if (!filter_allows(filter, op))
		return -1;
	if (filter->key_base == BLOOM_KEY_PACKET || filter->key.flags & BLOOM_KEY_F_VLAN) {
		PyErr_SetString(PyExc_TypeError, "this filter's keys come only from traffic");
		return -1;
	}
	if (PyUnicode_CheckExact(object) || PyUnicode_Check(object))
		return visit_str(filter, op, object, visit, context);
	if (PyBytes_Check(object) && takes_raw_bytes(filter))
		return visit_raw(filter, span_of_bytes(object), visit, context);
	if (PyBytes_Check(object))
		return visit_text(filter, op, span_of_bytes(object), visit, context);
	if (PyLong_CheckExact(object) && !takes_raw_bytes(filter)) {
		__u64 value = PyLong_AsUnsignedLongLong(object);

		if (value != UINT64_MAX)
			return visit_integer(filter, op, value, false, visit, context);
		/* It may be negative or too large. */
		PyErr_Clear();
	}
	result = is_address(filter->key_base) ? unpack_address(object, &address) : false;
	if (result)
		return result > 0 && filter_allows(filter, op) ?
		       visit_range(filter->key_base, op, address, visit, context) : -1;
	spelling = spell(filter, object);
	result = spelling ? visit_keys(filter, op, spelling, visit, context) : -1;
	Py_XDECREF(spelling);
	return result;
}
