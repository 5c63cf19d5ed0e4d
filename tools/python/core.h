/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the C files of kbloom._core share. Each file calls only those that come before it here.
 * A function that fails has set an exception.
 */
#ifndef KBLOOM_PYTHON_CORE_H
#define KBLOOM_PYTHON_CORE_H

/* One build serves Python 3.11 and every later version. */
#define Py_LIMITED_API 0x030b0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <errno.h>

#include "lib/fullness.h"
#include "lib/keys/keys.h"
#include "lib/text/problem.h"

/* Evaluate @call, which gives an int, while other threads run Python. */
#define WITHOUT_GIL(call) ({					\
	PyThreadState *thread_ = PyEval_SaveThread();		\
	int result_ = (call);					\
								\
	PyEval_RestoreThread(thread_);				\
	result_;						\
})

/**
 * struct filter - an instance of _core.Base. The GIL protects every field.
 * @object: Python's part
 * @handle: a capsule that owns @kbloom; NULL once the filter is closed. A call that releases
 *	the GIL holds a reference to it, so another thread can close or replace it at any time.
 * @kbloom: what is in @handle
 * @key: what the keys are
 * @key_base: the type whose syntax they have
 * @is_shared: it is the kernel's, so a forked child has the same filter and not a copy
 * @forks: how many forks had led to the process that attached @handle
 * @fills_up: it is bits with no window, which past their capacity would take new keys for seen
 * @guard: how many more new keys those can take
 */
struct filter {
	PyObject object;
	PyObject *handle;
	struct kbloom *kbloom;
	struct bloom_key_spec key;
	enum bloom_key_type key_base;
	bool is_shared;
	unsigned long forks;
	bool fills_up;
	struct fill_guard guard;
};

/* errors.c */

/* How many forks have led to this process since the module was imported. */
extern unsigned long forks;

/* Raise the OSError for the negative errno @err. Returns NULL. */
PyObject *raise_errno(int err, const char *message);

/* Whether @op may be applied now. Check again after anything that can run Python code. */
bool filter_allows(const struct filter *filter, enum bloom_op op);

/* Raise the exception for an error from applying a key. Returns NULL. */
PyObject *raise_refusal(struct kbloom *kbloom, enum bloom_op op, int err);

/* handles.c */

extern PyMethodDef handle_functions[];

/* A converter for "O&", from a capsule to a struct kbloom *. */
int unwrap_handle(PyObject *handle, void *kbloom);

/* Whether @op has to go through test_and_add_within_rate(). */
static inline bool needs_guard(const struct filter *filter, enum bloom_op op)
{
	return op == BLOOM_OP_TEST_AND_ADD && filter->fills_up;
}

/* What Python is told of a key: add() says that it was new, and the others that it was present. */
static inline bool answer_of(enum bloom_op op, bool was_present)
{
	return was_present != (op == BLOOM_OP_TEST_AND_ADD);
}

/* encode.c */

/*
 * Called for each of the library's keys that an object stands for. It must not run Python
 * code, and returns 0 to go on.
 */
typedef int (*key_visitor)(void *context, const void *key, size_t len);

/*
 * Returns what @visit last did, or -1. A blank line or a comment is an error, except for
 * BLOOM_OP_ADD, which skips it.
 */
int visit_keys(const struct filter *filter, enum bloom_op op, PyObject *object, key_visitor visit,
	       void *context);

/* batch.c. Returns a list with an answer for each of @keys; for BLOOM_OP_ADD an empty one. */
PyObject *apply_to_many(struct filter *filter, enum bloom_op op, PyObject *keys);

/* filter.c */
PyObject *make_base_type(void);

#endif
