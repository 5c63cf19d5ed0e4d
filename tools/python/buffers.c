// SPDX-License-Identifier: GPL-2.0
/* Telling what an object's memory holds, through the buffer protocol. */
#include "core.h"

/* Formats are those of Python's struct module, as in "<q" or "32s". */
bool has_format(const Py_buffer *view, const char *codes)
{
	const char *code = view->format + strspn(view->format, "@=<>!0123456789");

	return *code && !code[1] && strchr(codes, *code);
}

static bool holds_bytes(const Py_buffer *view)
{
	return has_format(view, "Bbc") && view->itemsize == 1;
}

/* numpy's S32 is "32s", and its V32 is "32x". */
bool holds_digests(const Py_buffer *view, int dimensions)
{
	if (has_format(view, "sx"))
		return view->ndim == dimensions;
	return holds_bytes(view) && view->ndim == dimensions + 1;
}

bool holds_integers(const Py_buffer *view)
{
	return view->ndim == 1 && has_format(view, "bhilqnBHILQN") && view->itemsize <= 8;
}

/* A memoryview fills in the format and the strides, which some exporters leave out. */
bool get_view(Py_buffer *view, PyObject *object)
{
	PyObject *memory;
	bool found;

	if (!PyObject_CheckBuffer(object))
		return false;
	memory = PyMemoryView_FromObject(object);
	found = memory && !PyObject_GetBuffer(memory, view, PyBUF_RECORDS_RO);
	Py_XDECREF(memory);
	/* An array of dates, for one, refuses. */
	if (!found)
		PyErr_Clear();
	return found;
}
