// SPDX-License-Identifier: GPL-2.0
/* Keys that are read straight from an array's memory, with no object for each. */
#include "core.h"

#include <endian.h>

int open_array(const struct filter *filter, PyObject *object, struct key_array *array)
{
	Py_buffer *view = &array->view;
	bool fits, is_masked;

	if (filter->key.flags & BLOOM_KEY_F_VLAN || !get_view(view, object))
		return 0;
	if (takes_raw_bytes(filter))
		fits = holds_digests(view, 1);
	else
		fits = holds_integers(view) && (filter->key_base == BLOOM_KEY_TEXT || integer_width(filter));
	/* The memory of numpy's masked array has values even where the array has none. */
	is_masked = fits && PyObject_HasAttrString(object, "mask");
	if (fits && !is_masked) {
		array->is_signed = has_format(view, "bhilqn");
		array->is_big_endian = strchr(">!", *view->format) ||
				       (*view->format != '<' && BYTE_ORDER == BIG_ENDIAN);
		return 1;
	}
	PyBuffer_Release(view);
	if (!is_masked || !takes_raw_bytes(filter))
		return 0;
	PyErr_SetString(PyExc_TypeError, "a masked array cannot hold digests; give its compressed()");
	return -1;
}

/* A signed item comes back with its sign extended. */
static __u64 read_integer(const struct key_array *array, const char *item)
{
	unsigned int spare_bits = 64 - 8 * array->view.itemsize;
	__u64 value = 0;

	/* A copy of constant size is a single load. */
	if (spare_bits)
		memcpy(&value, item, array->view.itemsize);
	else
		memcpy(&value, item, sizeof(value));
	value = array->is_big_endian ? be64toh(value) : le64toh(value) << spare_bits;
	return array->is_signed ? (__u64)((__s64)value >> spare_bits) : value >> spare_bits;
}

static int visit_row(const struct filter *filter, const Py_buffer *view, const char *row,
		     key_visitor visit, void *context)
{
	/* The GIL protects this, since visitors run no Python code. */
	static char gathered[BLOOM_MAX_KEY_BYTES];
	Py_ssize_t len = view->shape[1], i;

	if (len > BLOOM_MAX_KEY_BYTES) {
		PyErr_Format(PyExc_ValueError, "a row of %zd bytes is too long; a key has at most %d bytes",
			     len, BLOOM_MAX_KEY_BYTES);
		return -1;
	}
	if (view->strides[1] != 1) {
		for (i = 0; i < len; i++)
			gathered[i] = row[i * view->strides[1]];
		row = gathered;
	}
	return visit_raw(filter, (struct span){ row, len }, visit, context);
}

int visit_item(const struct filter *filter, enum bloom_op op, const struct key_array *array,
	       Py_ssize_t index, key_visitor visit, void *context)
{
	const Py_buffer *view = &array->view;
	const char *item = view->buf + index * view->strides[0];
	__u64 value;

	if (view->ndim == 2)
		return visit_row(filter, view, item, visit, context);
	if (takes_raw_bytes(filter))
		return visit_raw(filter, (struct span){ item, view->itemsize }, visit, context);
	value = read_integer(array, item);
	if (array->is_signed && (__s64)value < 0)
		return visit_integer(filter, op, -value, true, visit, context);
	return visit_integer(filter, op, value, false, visit, context);
}
