// SPDX-License-Identifier: GPL-2.0
/* _core.Base: the part of a filter that takes keys, and so has to be fast. */
#include "core.h"

#include <pthread.h>

#include "lib/text/spelling.h"

/* The operation on one Python object, and its answer so far. */
struct single {
	struct filter *filter;
	enum bloom_op op;
	bool answer;
};

static int add_within_rate(struct filter *filter, const void *key, size_t len)
{
	uint8_t present;
	struct kbloom_keys keys = { .data = key, .width = len, .count = 1, .results = &present };

	return test_and_add_within_rate(&filter->guard, filter->kbloom, &keys) ?: present;
}

static int apply_key(void *context, const void *key, size_t len)
{
	struct single *single = context;
	struct filter *filter = single->filter;
	int present;

	/* A signal's handler may close the filter. */
	do {
		present = needs_guard(filter, single->op) ? add_within_rate(filter, key, len) :
			  kbloom_apply(filter->kbloom, single->op, key, len);
	} while (waits_again(present) && filter_allows(filter, single->op));
	if (present < 0) {
		raise_refusal(filter, filter->kbloom, single->op, present);
		return -1;
	}
	single->answer |= answer_of(single->op, present);
	/* One prefix that holds the address is enough. */
	return single->op == BLOOM_OP_TEST && present;
}

/* Returns the answer, or -1. It keeps the GIL, which costs more to release than a key does. */
static int apply_to_one(struct filter *filter, enum bloom_op op, PyObject *key)
{
	struct single single = { filter, op };

	return visit_keys(filter, op, key, apply_key, &single) < 0 ? -1 : single.answer;
}

static int filter_contains(struct filter *filter, PyObject *key)
{
	/* The common case goes straight to the library. If it fails, apply_to_one() finds the cause. */
	if (PyUnicode_CheckExact(key) && filter->key_base == BLOOM_KEY_TEXT && filter->kbloom) {
		Py_ssize_t len;
		const char *text = PyUnicode_AsUTF8AndSize(key, &len);
		int present = text ? kbloom_apply(filter->kbloom, BLOOM_OP_TEST, text, len) : -1;

		if (present >= 0)
			return present;
		PyErr_Clear();
	}
	return apply_to_one(filter, BLOOM_OP_TEST, key);
}

static PyObject *bool_or_null(int answer)
{
	return answer < 0 ? NULL : PyBool_FromLong(answer);
}

static PyObject *filter_add(PyObject *self, PyObject *key)
{
	return bool_or_null(apply_to_one((struct filter *)self, BLOOM_OP_TEST_AND_ADD, key));
}

static PyObject *filter_remove(PyObject *self, PyObject *key)
{
	return bool_or_null(apply_to_one((struct filter *)self, BLOOM_OP_REMOVE, key));
}

static PyObject *filter_batch(PyObject *self, PyObject *args)
{
	PyObject *keys;
	int op;

	return PyArg_ParseTuple(args, "iO", &op, &keys) ? apply_to_many((struct filter *)self, op, keys) : NULL;
}

/* A merge brings keys that were not counted. The user's call is two frames above our caller. */
static PyObject *filter_note_merge(PyObject *self, PyObject *unused)
{
	struct filter *filter = (struct filter *)self;

	filter->guard = (struct fill_guard){};
	filter->watch = (struct fill_watch){};
	return warn_if_overfull(filter, 3) ? NULL : Py_NewRef(Py_None);
}

static PyObject *filter_attach(PyObject *self, PyObject *args)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct filter *filter = (struct filter *)self;
	PyObject *handle, *path = NULL, *old = filter->handle;
	struct kbloom *kbloom;
	int is_shared, is_read_only = false, err;

	if (!PyArg_ParseTuple(args, "Op|Sp", &handle, &is_shared, &path, &is_read_only) ||
	    !unwrap_handle(handle, &kbloom))
		return NULL;
	/* Another thread may have closed the filter while this handle was being made. */
	if (filter->is_closed)
		return PyErr_Format(PyExc_ValueError, "the filter is closed");
	/* Even a sample would read hundreds of a file's pages. */
	err = path ? kbloom_file_spec(kbloom, &info.spec) : kbloom_info(kbloom, &info);
	if (err)
		return raise_errno(err, "cannot examine the filter");
	if (old && memcmp(&filter->key, &info.spec.key, sizeof(filter->key)))
		return raise_errno(-EXDEV, "the filter was replaced by one with another key type");
	filter->handle = Py_NewRef(handle);
	filter->kbloom = kbloom;
	filter->key = info.spec.key;
	filter->key_base = key_traits(&info.spec.key)->base;
	filter->is_shared = is_shared;
	filter->path = filter->path ?: Py_XNewRef(path);
	filter->is_read_only = is_read_only;
	filter->forks = forks;
	filter->fills_up = fills_up_for_good(&info.spec);
	filter->guard = (struct fill_guard){};
	filter->watch = (struct fill_watch){};
	Py_XDECREF(old);
	Py_RETURN_NONE;
}

static PyObject *filter_handle(PyObject *self, PyObject *args)
{
	struct filter *filter = (struct filter *)self;
	int op;

	return PyArg_ParseTuple(args, "i", &op) && filter_allows(filter, op) ? Py_NewRef(filter->handle) : NULL;
}

/* This takes over a reference to the handle. Returns whether the file has been removed. */
static PyObject *sync_and_release(struct filter *filter, PyObject *handle, struct kbloom *kbloom)
{
	bool was_unsynced = filter->is_unsynced;
	int err;

	filter->is_unsynced = false;
	err = filter->path ? WITHOUT_GIL(kbloom_sync(kbloom)) : 0;
	Py_DECREF(handle);
	/* That is an error only if new keys went with it. */
	if (!err || (err == -ESTALE && !was_unsynced))
		return PyBool_FromLong(err);
	return raise_for_own_file(filter, "sync", err);
}

static PyObject *filter_sync(PyObject *self, PyObject *unused)
{
	struct filter *filter = (struct filter *)self;

	if (!filter_allows(filter, BLOOM_OP_TEST))
		return NULL;
	return sync_and_release(filter, Py_NewRef(filter->handle), filter->kbloom);
}

static PyObject *none_unless_failed(PyObject *result)
{
	if (!result)
		return NULL;
	Py_DECREF(result);
	Py_RETURN_NONE;
}

static PyObject *filter_close(PyObject *self, PyObject *unused)
{
	struct filter *filter = (struct filter *)self;
	struct kbloom *kbloom = filter->kbloom;
	PyObject *handle = filter->handle;

	filter->is_closed = true;
	filter->kbloom = NULL;
	filter->handle = NULL;
	return handle ? none_unless_failed(sync_and_release(filter, handle, kbloom)) : Py_NewRef(Py_None);
}

/* If this were in Python, KeyboardInterrupt could come at its first line, before the sync. */
static PyObject *filter_exit(PyObject *self, PyObject *exception)
{
	return none_unless_failed(PyObject_CallMethod(self, "close", NULL));
}

static void filter_dealloc(PyObject *self)
{
	PyTypeObject *type = Py_TYPE(self);
	freefunc free_object = PyType_GetSlot(type, Py_tp_free);

	Py_XDECREF(((struct filter *)self)->handle);
	Py_XDECREF(((struct filter *)self)->path);
	free_object(self);
	Py_DECREF(type);
}

static PyMethodDef methods[] = {
	{ "add", filter_add, METH_O, "add($self, key, /)\n--\n\nAdd the key, and return whether it was new." },
	{ "remove", filter_remove, METH_O,
	  "remove($self, key, /)\n--\n\nRemove the key from slots, and return whether it was present." },
	{ "close", filter_close, METH_NOARGS,
	  "close($self, /)\n--\n\nSync a file, and let go of the filter. Any later use raises ValueError." },
	{ "__exit__", filter_exit, METH_VARARGS },
	{ "_sync", filter_sync, METH_NOARGS },
	{ "_batch", filter_batch, METH_VARARGS },
	{ "_note_merge", filter_note_merge, METH_NOARGS },
	{ "_attach", filter_attach, METH_VARARGS },
	{ "_handle", filter_handle, METH_VARARGS },
	{}
};

static void count_fork(void)
{
	forks++;
}

PyObject *make_base_type(void)
{
	static PyType_Slot slots[] = {
		{ Py_sq_contains, filter_contains },
		{ Py_tp_methods, methods },
		{ Py_tp_dealloc, filter_dealloc },
		{}
	};
	static PyType_Spec spec = {
		.name = "kbloom._core.Base",
		.basicsize = sizeof(struct filter),
		.flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
		.slots = slots,
	};

	return pthread_atfork(NULL, NULL, count_fork) ? PyErr_NoMemory() : PyType_FromSpec(&spec);
}
