// SPDX-License-Identifier: GPL-2.0
/*
 * The library's calls on whole filters, with exceptions for errors. A handle is a capsule.
 * Each call's arguments keep it alive while the GIL is released.
 */
#include "core.h"

#include <sys/mman.h>

#include "lib/text/explain.h"
#include "lib/text/spelling.h"

#define CAPSULE_NAME "kbloom.handle"

static PyObject *raise_cannot(int err, const char *action)
{
	return raise_errno(err, problem("cannot %s: %s", action, err == -EACCES ?
					"the filter was lent without that right" : strerror(-err)));
}

static PyObject *raise_for_file(int err, const char *path, const struct kbloom_report *report)
{
	if (*report->flaw)
		return raise_errno(err, problem("%s %s", quote(path), report->flaw));
	if (report->step)
		return raise_errno(err, problem("cannot %s %s: %s", report->step, quote(path), strerror(-err)));
	/* A lent filter cannot be saved, which is no fault of the file. */
	if (err == -EACCES)
		return raise_cannot(err, "copy the keys");
	return raise_errno(err, problem("cannot use %s: %s", quote(path), strerror(-err)));
}

/* Returns 0, or -1 if warnings are errors. */
static int warn_of_owner(const char *path, const struct kbloom_report *report)
{
	if (!report->owner_errno)
		return 0;
	return PyErr_WarnFormat(PyExc_RuntimeWarning, 1, "%s is now yours, as its owner and group cannot be kept: %s",
				quote(path), strerror(report->owner_errno));
}

static void close_handle(PyObject *handle)
{
	kbloom_close(PyCapsule_GetPointer(handle, CAPSULE_NAME));
}

static PyObject *wrap(struct kbloom *kbloom)
{
	PyObject *handle = PyCapsule_New(kbloom, CAPSULE_NAME, close_handle);

	if (!handle)
		kbloom_close(kbloom);
	return handle;
}

int unwrap_handle(PyObject *handle, void *kbloom)
{
	*(struct kbloom **)kbloom = PyCapsule_GetPointer(handle, CAPSULE_NAME);
	return !!*(struct kbloom **)kbloom;
}

/* Any of the words may be NULL. Returns NULL, or a message that starts with bloomctl's option. */
static const char *take_words(struct kbloom_definition *definition, const char *kind, const char *key,
			      const char *hash, const char *seed)
{
	const char *error = key ? parse_key_type(key, &definition->key) : NULL;
	__u8 number = 0;

	if (!error && kind) {
		error = parse_kind(kind, &number);
		definition->kind = KBLOOM_BITS + number;
	}
	if (!error && hash) {
		error = parse_hash(hash, &number);
		definition->hash = KBLOOM_JHASH + number;
	}
	if (!error && seed) {
		error = parse_seed(seed, definition->seed);
		definition->flags |= BLOOM_SPEC_F_SEED;
	}
	return error;
}

static PyObject *core_create(PyObject *module, PyObject *args)
{
	struct bloom_info plan = { .size = sizeof(plan) };
	struct kbloom_definition definition = {};
	const char *kind, *key, *hash, *seed, *error;
	long long capacity, window_ns;
	int in_kernel, refresh, err;
	struct kbloom *kbloom;

	if (!PyArg_ParseTuple(args, "pLdLpzzzz", &in_kernel, &capacity, &definition.rate, &window_ns,
			      &refresh, &kind, &key, &hash, &seed))
		return NULL;
	definition.capacity = capacity;
	definition.window_ns = window_ns;
	definition.flags = refresh ? BLOOM_SPEC_F_REFRESH : 0;
	error = take_words(&definition, kind, key, hash, seed) ?: kbloom_flaw(&definition);
	if (error)
		return PyErr_Format(PyExc_ValueError, "%s", error + strspn(error, "-"));
	err = WITHOUT_GIL(kbloom_create(&definition, in_kernel ? KBLOOM_KERNEL : 0, &kbloom));
	if (!err)
		return wrap(kbloom);
	kbloom_plan(&definition, &plan);
	return raise_errno(err, explain_create(err, NULL, plan.bytes));
}

static PyObject *core_create_like(PyObject *module, PyObject *args)
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *kbloom, *twin;
	int in_kernel, err;

	if (!PyArg_ParseTuple(args, "pO&", &in_kernel, unwrap_handle, &kbloom))
		return NULL;
	err = WITHOUT_GIL(kbloom_info(kbloom, &info));
	/* A lent filter hides its seed. */
	if (!err && !(info.spec.flags & BLOOM_SPEC_F_SEED))
		err = -EACCES;
	if (err)
		return raise_cannot(err, "copy the definition");
	err = WITHOUT_GIL(kbloom_create_like(&info.spec, in_kernel ? KBLOOM_KERNEL : 0, &twin));
	return err ? raise_errno(err, explain_create(err, NULL, info.bytes)) : wrap(twin);
}

static PyObject *core_differ(PyObject *module, PyObject *args)
{
	struct bloom_info ours = { .size = sizeof(ours), .flags = BLOOM_INFO_F_SAMPLE }, theirs = ours;
	struct kbloom *kbloom, *other;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&", unwrap_handle, &kbloom, unwrap_handle, &other))
		return NULL;
	err = WITHOUT_GIL(kbloom_info(kbloom, &ours) ?: kbloom_info(other, &theirs));
	if (err)
		return raise_cannot(err, "examine the filter");
	return PyBool_FromLong(kbloom_differences(&ours.spec, &theirs.spec));
}

static PyObject *core_copy(PyObject *module, PyObject *handle)
{
	struct kbloom *kbloom, *copy;
	int err;

	if (!unwrap_handle(handle, &kbloom))
		return NULL;
	err = WITHOUT_GIL(kbloom_copy(kbloom, 0, &copy));
	return err ? raise_cannot(err, "copy") : wrap(copy);
}

static PyObject *core_clear(PyObject *module, PyObject *handle)
{
	struct kbloom *kbloom;
	int err;

	if (!unwrap_handle(handle, &kbloom))
		return NULL;
	err = PATIENTLY(kbloom_clear(kbloom));
	if (err == -EINTR)
		return NULL;
	return err ? raise_cannot(err, "clear") : Py_NewRef(Py_None);
}

static PyObject *core_merge(PyObject *module, PyObject *args)
{
	struct kbloom *kbloom, *other;
	int err;

	if (!PyArg_ParseTuple(args, "O&O&", unwrap_handle, &kbloom, unwrap_handle, &other))
		return NULL;
	err = PATIENTLY(kbloom_merge(kbloom, other));
	if (err == -EINTR)
		return NULL;
	if (err == -EXDEV)
		return raise_errno(err, "cannot merge: the filters differ in their definitions or seeds");
	if (err == -ENOSPC)
		return raise_errno(err, "cannot merge: there is no room for all the keys at the error rate");
	return err ? raise_cannot(err, "merge") : Py_NewRef(Py_None);
}

/* The names are those of "bloomctl info --json", which has no seed. */
static PyObject *core_info(PyObject *module, PyObject *args)
{
	struct bloom_info info = { .size = sizeof(info) };
	const struct bloom_spec *spec = &info.spec;
	const double one = BLOOM_RATE_ONE;
	struct kbloom *kbloom;
	int sample, err;

	if (!PyArg_ParseTuple(args, "O&p", unwrap_handle, &kbloom, &sample))
		return NULL;
	info.flags = sample ? BLOOM_INFO_F_SAMPLE : 0;
	err = WITHOUT_GIL(kbloom_info(kbloom, &info));
	if (err)
		return raise_cannot(err, "examine the filter");
	return Py_BuildValue("{ss,sK,ss,ss,ss,sK,sd,sK,sO,sK,sK,sK,sd,sK,sK,sK,sK,sK}y#",
			     "name", info.name, "id", info.id, "kind", kind_name(spec->kind),
			     "key", key_name(&spec->key), "hash", hash_name(spec->hash),
			     "capacity", spec->capacity, "fp_rate", spec->fp_rate / one,
			     "window_ns", spec->window_ns,
			     "refresh", spec->flags & BLOOM_SPEC_F_REFRESH ? Py_True : Py_False,
			     "bytes", info.bytes, "capacity_now", info.capacity_now,
			     "estimated_keys", info.estimated_keys,
			     "estimated_fp_rate", info.estimated_fp_rate / one,
			     "new", info.new_keys, "seen", info.seen_keys, "removed", info.removed_keys,
			     "overloads", info.overloads, "evictions", info.evictions,
			     spec->seed, (Py_ssize_t)sizeof(spec->seed));
}

static PyObject *core_open(PyObject *module, PyObject *args)
{
	struct kbloom *kbloom;
	const char *name;
	int err;

	if (!PyArg_ParseTuple(args, "s", &name))
		return NULL;
	err = WITHOUT_GIL(kbloom_open(name, &kbloom));
	return err ? raise_errno(err, explain_name(err, "open", name)) : wrap(kbloom);
}

static PyObject *core_open_fd(PyObject *module, PyObject *args)
{
	struct kbloom *kbloom;
	int fd, err;

	if (!PyArg_ParseTuple(args, "i", &fd))
		return NULL;
	err = WITHOUT_GIL(kbloom_open_fd(fd, &kbloom));
	if (err == -EBADF)
		return raise_errno(err, problem("descriptor %d is not a filter's", fd));
	return err ? raise_cannot(err, "open the descriptor") : wrap(kbloom);
}

static PyObject *core_publish(PyObject *module, PyObject *args)
{
	struct kbloom *kbloom;
	const char *name;
	int err;

	if (!PyArg_ParseTuple(args, "O&s", unwrap_handle, &kbloom, &name))
		return NULL;
	err = WITHOUT_GIL(kbloom_publish(kbloom, name));
	return err ? raise_errno(err, explain_name(err, "create", name)) : Py_NewRef(Py_None);
}

static PyObject *core_destroy(PyObject *module, PyObject *args)
{
	const char *name;
	int err;

	if (!PyArg_ParseTuple(args, "s", &name))
		return NULL;
	err = WITHOUT_GIL(kbloom_destroy(name));
	return err ? raise_errno(err, explain_name(err, "destroy", name)) : Py_NewRef(Py_None);
}

static PyObject *core_load(PyObject *module, PyObject *args)
{
	struct kbloom_report report = {};
	struct kbloom *kbloom;
	const char *path;
	int fd, err;

	if (!PyArg_ParseTuple(args, "iy", &fd, &path))
		return NULL;
	err = WITHOUT_GIL(kbloom_load(fd, 0, &kbloom, &report));
	return err ? raise_for_file(err, path, &report) : wrap(kbloom);
}

static PyObject *core_save(PyObject *module, PyObject *args)
{
	struct kbloom_report report = {};
	struct kbloom *kbloom;
	const char *name;
	int fd, err;

	if (!PyArg_ParseTuple(args, "O&iy", unwrap_handle, &kbloom, &fd, &name))
		return NULL;
	err = WITHOUT_GIL(kbloom_save(kbloom, fd, &report));
	return err ? raise_for_file(err, name, &report) : Py_NewRef(Py_None);
}

/* Not every build of Python has os.memfd_create(). */
static PyObject *core_memory_file(PyObject *module, PyObject *unused)
{
	int fd = memfd_create("kbloom", MFD_CLOEXEC);

	if (fd < 0)
		return PyErr_SetFromErrno(PyExc_OSError);
	return PyFile_FromFd(fd, NULL, "r+b", -1, NULL, NULL, NULL, true);
}

static PyObject *core_save_file(PyObject *module, PyObject *args)
{
	struct kbloom_report report = {};
	struct kbloom *kbloom;
	const char *path;
	int err;

	if (!PyArg_ParseTuple(args, "O&y", unwrap_handle, &kbloom, &path))
		return NULL;
	err = PATIENTLY(kbloom_save_file(kbloom, path, &report));
	if (err == -EINTR)
		return NULL;
	if (err)
		return raise_for_file(err, path, &report);
	return warn_of_owner(path, &report) ? NULL : Py_NewRef(Py_None);
}

static PyObject *core_open_file(PyObject *module, PyObject *args)
{
	struct kbloom_report report = {};
	struct kbloom *kbloom;
	const char *path;
	int writes, err;

	if (!PyArg_ParseTuple(args, "yp", &path, &writes))
		return NULL;
	err = PATIENTLY(kbloom_open_file(path, KBLOOM_INTERRUPTIBLE | (writes ? 0 : KBLOOM_READ_ONLY), &kbloom,
					 &report));
	if (err == -EINTR)
		return NULL;
	if (err == -EMEDIUMTYPE)
		return raise_errno(err, problem("%s is not a filter: it is empty, or does not start as one", quote(path)));
	return err ? raise_for_file(err, path, &report) : wrap(kbloom);
}

static PyObject *core_create_file(PyObject *module, PyObject *args)
{
	struct kbloom_report report = {};
	struct kbloom *kbloom;
	const char *path;
	int err;

	if (!PyArg_ParseTuple(args, "O&y", unwrap_handle, &kbloom, &path))
		return NULL;
	err = WITHOUT_GIL(kbloom_create_file(kbloom, path, &report));
	return err ? raise_for_file(err, path, &report) : Py_NewRef(Py_None);
}

PyMethodDef handle_functions[] = {
	{ "create", core_create, METH_VARARGS },
	{ "create_like", core_create_like, METH_VARARGS },
	{ "differ", core_differ, METH_VARARGS },
	{ "copy", core_copy, METH_O },
	{ "clear", core_clear, METH_O },
	{ "merge", core_merge, METH_VARARGS },
	{ "info", core_info, METH_VARARGS },
	{ "open", core_open, METH_VARARGS },
	{ "open_fd", core_open_fd, METH_VARARGS },
	{ "publish", core_publish, METH_VARARGS },
	{ "destroy", core_destroy, METH_VARARGS },
	{ "load", core_load, METH_VARARGS },
	{ "save", core_save, METH_VARARGS },
	{ "memory_file", core_memory_file, METH_NOARGS },
	{ "save_file", core_save_file, METH_VARARGS },
	{ "open_file", core_open_file, METH_VARARGS },
	{ "create_file", core_create_file, METH_VARARGS },
	{}
};
