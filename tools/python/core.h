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
#include "lib/tool_calls.h"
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

/* As Python's own calls do: run the signal's handler, and go on waiting unless that raised. */
static inline bool waits_again(int result)
{
	return result == -EINTR && !PyErr_CheckSignals();
}

/* As WITHOUT_GIL(), for a call that waits for a file. After -EINTR an exception is set. */
#define PATIENTLY(call) ({					\
	int outcome_;						\
								\
	do {							\
		outcome_ = WITHOUT_GIL(call);			\
	} while (waits_again(outcome_));			\
	outcome_;						\
})

/* What is known of how full update() and merge() have made a filter. It starts as zeroes. */
struct fill_watch {
	__u64 stamp;		/* of the contents that were last examined */
	__u64 held;		/* the keys that it has at least */
	__u64 held_due;		/* it is examined again once it has this many, */
	__u64 unchecked, unchecked_due;	/* or once it was offered this many */
	bool warned;
};

/**
 * struct filter - an instance of _core.Base. The GIL protects every field.
 * @object: Python's part
 * @handle: a capsule that owns @kbloom; NULL once the filter is closed. A call that releases
 *	the GIL holds a reference to it, so another thread can close or replace it at any time.
 * @kbloom: what is in @handle
 * @key: what the keys are
 * @key_base: the type whose syntax they have
 * @is_shared: it is in the kernel or a file, so a forked child has the same filter and not a copy
 * @is_closed: no handle may be attached any more
 * @path: a bytes that names its file in messages, or NULL
 * @is_read_only: the file has to be opened again before a change
 * @is_unsynced: a change has begun since the last sync
 * @forks: how many forks had led to the process that attached @handle
 * @fills_up: it is bits with no window, which past their capacity would take new keys for seen
 * @guard: how many more new keys those can take
 * @watch: when to warn that they have taken too many
 */
struct filter {
	PyObject object;
	PyObject *handle;
	struct kbloom *kbloom;
	struct bloom_key_spec key;
	enum bloom_key_type key_base;
	bool is_shared, is_closed;
	PyObject *path;
	bool is_read_only, is_unsynced;
	unsigned long forks;
	bool fills_up;
	struct fill_guard guard;
	struct fill_watch watch;
};

/* An array that lends its memory, and how to read its items if they are integers. */
struct key_array {
	Py_buffer view;
	bool is_signed, is_big_endian;
};

/* errors.c */

/* How many forks have led to this process since the module was imported. */
extern unsigned long forks;

/* Raise the OSError for the negative errno @err. Returns NULL. */
PyObject *raise_errno(int err, const char *message);

/*
 * Whether @op may be applied now. Check again after anything that can run Python code. This can
 * itself, to open a file for writing, so read the filter's handle only afterwards.
 */
bool filter_allows(struct filter *filter, enum bloom_op op);

/* Raise the exception for an error from applying a key. Returns NULL. */
PyObject *raise_refusal(const struct filter *filter, struct kbloom *kbloom, enum bloom_op op, int err);

/* Raise the exception for an error of the file that the filter is in. Returns NULL. */
PyObject *raise_for_own_file(const struct filter *filter, const char *action, int err);

/* handles.c */

extern PyMethodDef handle_functions[];

/* A converter for "O&", from a capsule to a struct kbloom *. */
int unwrap_handle(PyObject *handle, void *kbloom);

static inline bool can_fill_up(struct filter *filter)
{
	struct bloom_spec spec;

	/* The file may have been replaced by another kind or size. Any error shows in the add itself. */
	if (filter->path && !kbloom_file_spec(filter->kbloom, &spec)) {
		filter->fills_up = fills_up_for_good(&spec);
		if (filter->fills_up && spec.bits != filter->guard.info.spec.bits)
			filter->guard = (struct fill_guard){};
	}
	return filter->fills_up;
}

/* Whether @op has to go through test_and_add_within_rate(). */
static inline bool needs_guard(struct filter *filter, enum bloom_op op)
{
	return op == BLOOM_OP_TEST_AND_ADD && can_fill_up(filter);
}

/* What Python is told of a key: add() says that it was new, and the others that it was present. */
static inline bool answer_of(enum bloom_op op, bool was_present)
{
	return was_present != (op == BLOOM_OP_TEST_AND_ADD);
}

static inline bool takes_raw_bytes(const struct filter *filter)
{
	return filter->key_base == BLOOM_KEY_HEX || filter->key_base == BLOOM_KEY_PAYLOAD;
}

/* The bytes in a key if keys are numbers, or else 0. */
static inline size_t integer_width(const struct filter *filter)
{
	return filter->key_base == BLOOM_KEY_U32 ? 4 : filter->key_base == BLOOM_KEY_U64 ? 8 : 0;
}

/* buffers.c. None of these raises. */

/* Whether @object lends its memory. If so, the caller has to release @view. */
bool get_view(Py_buffer *view, PyObject *object);

/* Whether the items are of one of the struct module's types in @codes. */
bool has_format(const Py_buffer *view, const char *codes);
bool holds_integers(const Py_buffer *view);

/* With 0 for @dimensions, whether it is one string of raw bytes; with 1, an array of them. */
bool holds_digests(const Py_buffer *view, int dimensions);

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
int visit_keys(struct filter *filter, enum bloom_op op, PyObject *object, key_visitor visit,
	       void *context);

/* The same for raw bytes and for a number. The caller has checked that the filter takes them. */
int visit_raw(const struct filter *filter, struct span key, key_visitor visit, void *context);
int visit_integer(const struct filter *filter, enum bloom_op op, __u64 magnitude, bool is_negative,
		  key_visitor visit, void *context);

/* arrays.c */

/*
 * Returns 1 if @object is an array of this filter's keys, and the caller then has to release the
 * view. Returns 0 if it has to be iterated over instead, or -1.
 */
int open_array(const struct filter *filter, PyObject *object, struct key_array *array);

/* As visit_keys(), for one item. */
int visit_item(const struct filter *filter, enum bloom_op op, const struct key_array *array,
	       Py_ssize_t index, key_visitor visit, void *context);

/* capacity.c */

/* Count the keys of a batch that was added with no guard. */
void count_added(struct filter *filter, const struct kbloom_keys *keys);

/* @stack_level is the frame that the warning blames. Returns 0, or -1 if warnings are errors. */
int warn_if_overfull(struct filter *filter, int stack_level);

/* batch.c. Returns a list with an answer for each of @keys; for BLOOM_OP_ADD an empty one. */
PyObject *apply_to_many(struct filter *filter, enum bloom_op op, PyObject *keys);

/* filter.c */
PyObject *make_base_type(void);

#endif
