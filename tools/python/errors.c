// SPDX-License-Identifier: GPL-2.0
/* The exceptions that more than one file raises. */
#include "core.h"

#include "lib/text/explain.h"

unsigned long forks;

PyObject *raise_errno(int err, const char *message)
{
	/* Given an errno, OSError makes the subclass for it, such as FileNotFoundError. */
	PyObject *error = PyObject_CallFunction(PyExc_OSError, "is", -err, message);

	if (error)
		PyErr_SetObject((PyObject *)Py_TYPE(error), error);
	Py_XDECREF(error);
	return NULL;
}

bool filter_allows(const struct filter *filter, enum bloom_op op)
{
	if (!filter->handle) {
		PyErr_SetString(PyExc_ValueError, "the filter is closed");
		return false;
	}
	if (op != BLOOM_OP_TEST && !filter->is_shared && filter->forks != forks) {
		PyErr_SetString(PyExc_RuntimeError,
				"this private filter came through fork(), so no other process would see the change; share one from kbloom.create(), or change a copy()");
		return false;
	}
	return true;
}

PyObject *raise_refusal(struct kbloom *kbloom, enum bloom_op op, int err)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };

	if (err == -EOVERFLOW)
		return raise_errno(-ENOSPC, "the filter is full, and would take new keys for seen above its error rate; use a larger capacity, or kind \"growing\"");
	if (err == -EOPNOTSUPP && op == BLOOM_OP_REMOVE)
		return raise_errno(err, "only a filter of kind \"slots\" can remove keys");
	if (err == -EACCES)
		return raise_errno(err, "the filter was lent without the right to do this");
	if (err == -ENOSPC && !kbloom_info(kbloom, &info) && info.spec.kind == BLOOM_KIND_SLOTS)
		return raise_errno(err, "the filter is full; remove keys, or make one with a larger capacity");
	return raise_errno(err, problem("the filter cannot take the key: %s",
					explain_no_room(err, BLOOM_KIND_GROWING)));
}
