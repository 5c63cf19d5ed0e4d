// SPDX-License-Identifier: GPL-2.0
/* Many keys in one call: copy them with the GIL, and apply them without it. */
#include "core.h"

/* Taking the GIL back can cost 5 ms, so each part has to be worth that. */
#define PART_KEYS	32768
#define PART_BYTES	(4 << 20)

struct vector {
	void *items;
	size_t bytes, room;
};

/**
 * struct batch - the library's keys that wait to be applied
 * @data: their bytes
 * @lengths: a uint32_t for each
 * @ends: a size_t for each Python object: how many keys there are up to its last
 */
struct batch {
	struct vector data, lengths, ends;
};

/* Where the keys come from: @iterator, or if that is NULL, @array from its item @next on. */
struct source {
	PyObject *iterator;
	struct key_array array;
	Py_ssize_t next;
};

static inline int append(struct vector *vector, const void *item, size_t size)
{
	if (vector->room - vector->bytes <= size) {
		size_t room = 2 * (vector->bytes + size + 1);
		void *items = vector->bytes < SIZE_MAX / 4 ? PyMem_Realloc(vector->items, room) : NULL;

		if (!items) {
			PyErr_NoMemory();
			return -1;
		}
		vector->items = items;
		vector->room = room;
	}
	memcpy(vector->items + vector->bytes, item, size);
	vector->bytes += size;
	return 0;
}

static size_t key_count(const struct batch *batch)
{
	return batch->lengths.bytes / sizeof(uint32_t);
}

static int take_key(void *context, const void *key, size_t len)
{
	struct batch *batch = context;

	return append(&batch->data, key, len) ?: append(&batch->lengths, &(uint32_t){ len }, sizeof(uint32_t));
}

/* An object that stands for several keys gets True if any of them does. */
static int append_answers(const struct batch *batch, enum bloom_op op, const struct kbloom_keys *keys,
			  PyObject *answers)
{
	const size_t *ends = batch->ends.items;
	size_t key = 0, i;

	for (i = 0; i < batch->ends.bytes / sizeof(*ends) && ends[i] <= keys->done; i++) {
		bool answer = false;

		for (; key < ends[i]; key++)
			answer |= answer_of(op, keys->results[key]);
		if (PyList_Append(answers, answer ? Py_True : Py_False))
			return -1;
	}
	return 0;
}

/* The caller cannot ask again which of the keys before the failure were new. */
static void attach_to_exception(PyObject *answers)
{
	PyObject *type, *error, *traceback;

	PyErr_Fetch(&type, &error, &traceback);
	PyErr_NormalizeException(&type, &error, &traceback);
	PyObject_SetAttrString(error, "answers", answers);
	PyErr_Restore(type, error, traceback);
}

/* The caller holds a reference to the filter's handle. */
static int apply_without_gil(struct filter *filter, enum bloom_op op, struct kbloom_keys *keys)
{
	struct fill_guard guard;
	struct kbloom *kbloom = filter->kbloom;
	int err;

	if (!needs_guard(filter, op))
		return WITHOUT_GIL(kbloom_batch(kbloom, op, keys));
	guard = filter->guard;
	err = WITHOUT_GIL(test_and_add_within_rate(&guard, kbloom, keys));
	if (filter->kbloom == kbloom)
		filter->guard = guard;
	return err;
}

/* A signal ends a wait for a file. Go on with the rest, unless its handler raises or closes the filter. */
static int apply_despite_signals(struct filter *filter, enum bloom_op op, struct kbloom_keys *keys)
{
	int err;

	do {
		struct kbloom_keys rest = *keys;

		kbloom_skip_keys(&rest, keys->done);
		rest.count -= keys->done;
		rest.done = rest.present = 0;
		err = apply_without_gil(filter, op, &rest);
		keys->done += rest.done;
		keys->present += rest.present;
	} while (waits_again(err) && filter_allows(filter, op));
	return err;
}

/* Apply the keys, and empty the batch. */
static int flush(struct filter *filter, enum bloom_op op, struct batch *batch, PyObject *answers)
{
	struct kbloom_keys keys = { batch->data.items, batch->lengths.items, .count = key_count(batch) };
	struct kbloom *kbloom;
	PyObject *handle, *type, *error, *traceback;
	int err, failed;

	if (!filter_allows(filter, op))
		return -1;
	keys.results = PyMem_Malloc(keys.count);
	if (!keys.results) {
		PyErr_NoMemory();
		return -1;
	}
	handle = Py_NewRef(filter->handle);
	kbloom = filter->kbloom;
	err = keys.count ? apply_despite_signals(filter, op, &keys) : 0;
	if (op == BLOOM_OP_ADD && filter->kbloom == kbloom)
		count_added(filter, &keys);
	/* A handler's exception must wait while the answers are made. */
	PyErr_Fetch(&type, &error, &traceback);
	failed = append_answers(batch, op, &keys, answers);
	if (type)
		PyErr_Restore(type, error, traceback);
	if (err) {
		raise_refusal(filter, kbloom, op, err);
		if (op != BLOOM_OP_ADD)
			attach_to_exception(answers);
	}
	Py_DECREF(handle);
	PyMem_Free(keys.results);
	batch->data.bytes = batch->lengths.bytes = batch->ends.bytes = 0;
	return err || failed ? -1 : 0;
}

/* As set.update() does, keep the keys that came before the exception. */
static void flush_despite_exception(struct filter *filter, struct batch *batch, PyObject *answers)
{
	PyObject *type, *error, *traceback;

	PyErr_Fetch(&type, &error, &traceback);
	if (!flush(filter, BLOOM_OP_ADD, batch, answers)) {
		PyErr_Restore(type, error, traceback);
		return;
	}
	Py_XDECREF(type);
	Py_XDECREF(error);
	Py_XDECREF(traceback);
}

/* Returns false at the end, or with an exception. */
static bool take_next(struct filter *filter, enum bloom_op op, struct source *source, struct batch *batch)
{
	PyObject *object;
	int err;

	if (!source->iterator)
		return source->next < source->array.view.shape[0] &&
		       !visit_item(filter, op, &source->array, source->next++, take_key, batch);
	object = PyIter_Next(source->iterator);
	if (!object)
		return false;
	err = visit_keys(filter, op, object, take_key, batch);
	Py_DECREF(object);
	return !err;
}

static int apply_in_parts(struct filter *filter, enum bloom_op op, struct source *source,
			  struct batch *batch, PyObject *answers)
{
	/* If a change has answers, parse every key first. A bad key then raises before any is applied. */
	bool streams = op == BLOOM_OP_TEST || op == BLOOM_OP_ADD;

	while (take_next(filter, op, source, batch)) {
		if (op != BLOOM_OP_ADD && append(&batch->ends, &(size_t){ key_count(batch) }, sizeof(size_t)))
			break;
		if (!streams || (key_count(batch) < PART_KEYS && batch->data.bytes < PART_BYTES))
			continue;
		if (flush(filter, op, batch, answers) || PyErr_CheckSignals())
			return -1;
	}
	if (!PyErr_Occurred())
		return flush(filter, op, batch, answers);
	if (op == BLOOM_OP_ADD)
		flush_despite_exception(filter, batch, answers);
	return -1;
}

PyObject *apply_to_many(struct filter *filter, enum bloom_op op, PyObject *keys)
{
	struct source source = {};
	struct batch batch = {};
	PyObject *answers;
	int is_array = open_array(filter, keys, &source.array);

	if (!is_array)
		source.iterator = PyObject_GetIter(keys);
	if (is_array <= 0 && !source.iterator)
		return NULL;
	answers = PyList_New(0);
	if (answers && apply_in_parts(filter, op, &source, &batch, answers))
		Py_CLEAR(answers);
	if (answers && op == BLOOM_OP_ADD && warn_if_overfull(filter, 2))
		Py_CLEAR(answers);
	if (is_array)
		PyBuffer_Release(&source.array.view);
	Py_XDECREF(source.iterator);
	PyMem_Free(batch.data.items);
	PyMem_Free(batch.lengths.items);
	PyMem_Free(batch.ends.items);
	return answers;
}
