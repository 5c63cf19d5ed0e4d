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

bool filter_allows(struct filter *filter, enum bloom_op op)
{
	while (op != BLOOM_OP_TEST && filter->is_read_only && filter->handle) {
		PyObject *result = PyObject_CallMethod(&filter->object, "_open_to_write", NULL);

		if (!result)
			return false;
		Py_DECREF(result);
	}
	if (!filter->handle) {
		PyErr_SetString(PyExc_ValueError, "the filter is closed");
		return false;
	}
	if (op != BLOOM_OP_TEST && !filter->is_shared && filter->forks != forks) {
		PyErr_SetString(PyExc_RuntimeError,
				"this private filter came through fork(), so no other process would see the change; share one from kbloom.create(), or change a copy()");
		return false;
	}
	filter->is_unsynced |= op != BLOOM_OP_TEST;
	return true;
}

PyObject *raise_for_own_file(const struct filter *filter, const char *action, int err)
{
	const char *cause = strerror(-err);

	if (err == -EDQUOT)
		cause = "the disk or the quota is full";
	else if (err == -ESTALE)
		cause = "it was removed, or another file took its name, so the latest keys are not there";
	else if (err == -EPROTOTYPE)
		cause = "it was replaced by a filter with another key type; open it again";
	else if (err == -EBADMSG)
		cause = "it is damaged or cut short";
	else if (err == -EMEDIUMTYPE)
		cause = "it is no longer a filter";
	return raise_errno(err == -EPROTOTYPE ? -EXDEV : err,
			   problem("cannot %s %s: %s", action, quote(PyBytes_AsString(filter->path)), cause));
}

PyObject *raise_refusal(const struct filter *filter, struct kbloom *kbloom, enum bloom_op op, int err)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };

	/* A signal's handler has raised its own exception. */
	if (err == -EINTR && PyErr_Occurred())
		return NULL;
	if (err == -EOVERFLOW)
		return raise_errno(-ENOSPC, "the filter is full, and would take new keys for seen above its error rate; use a larger capacity, or kind \"growing\"");
	if (err == -EOPNOTSUPP && op == BLOOM_OP_REMOVE)
		return raise_errno(err, "only a filter of kind \"slots\" can remove keys");
	if (filter->path && err != -ENOSPC)
		return raise_for_own_file(filter, op == BLOOM_OP_TEST ? "read" : "write", err);
	if (err == -EACCES)
		return raise_errno(err, "the filter was lent without the right to do this");
	if (err == -ENOSPC && !kbloom_info(kbloom, &info) && info.spec.kind == BLOOM_KIND_SLOTS)
		return raise_errno(err, "the filter is full; remove keys, or make one with a larger capacity");
	return raise_errno(err, problem("the filter cannot take the key: %s",
					explain_no_room(err, BLOOM_KIND_GROWING)));
}
