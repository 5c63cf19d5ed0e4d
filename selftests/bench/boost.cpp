// SPDX-License-Identifier: GPL-2.0
/*
 * Boost.Bloom at its fastest: one AVX2 block a key, its own hash, and the key's
 * length known to the compiler.
 */
#include <boost/bloom.hpp>
#include <boost/container_hash/hash.hpp>
#include <string_view>
#include <variant>

extern "C" {
#include "contender.h"

void *bloom_env_alloc_words(void *host, unsigned long long count);
void bloom_env_free_words(void *host, void *words, unsigned long long count);
}

template <class T> struct huge_allocator {
	using value_type = T;

	huge_allocator() = default;
	template <class U> huge_allocator(const huge_allocator<U> &) {}
	T *allocate(size_t count) { return (T *)bloom_env_alloc_words(nullptr, count * sizeof(T) / 8 + 1); }
	void deallocate(T *memory, size_t count) { bloom_env_free_words(nullptr, memory, count * sizeof(T) / 8 + 1); }
	bool operator==(const huge_allocator &) const = default;
};

template <size_t bits_per_key>
using filter_of = boost::bloom::filter<std::string_view, 1,
				       boost::bloom::fast_multiblock32<bits_per_key>, 0,
				       boost::hash<std::string_view>, huge_allocator<unsigned char>>;
using any_filter = std::variant<filter_of<8>, filter_of<24>>;

/* A width of 0 means that the lengths vary. */
template <size_t width> struct key_iterator {
	using iterator_category = std::random_access_iterator_tag;
	using value_type = std::string_view;
	using difference_type = ptrdiff_t;
	using pointer = void;
	using reference = std::string_view;

	const __u8 *key;
	const __u32 *lengths;
	ptrdiff_t index;

	std::string_view operator*() const { return { (char *)key, width ?: lengths[index] }; }
	key_iterator &operator++() { key += (**this).size(); index++; return *this; }
	key_iterator operator++(int) { auto old = *this; ++*this; return old; }
	bool operator==(const key_iterator &other) const { return index == other.index; }
	ptrdiff_t operator-(const key_iterator &other) const { return index - other.index; }
};

template <bool bulk, size_t width>
[[gnu::flatten]] static __u32 run_width(auto &filter, bloom_op op, const keys *keys)
{
	key_iterator<width> key = { keys->data, keys->lengths, 0 }, end = { .index = keys->count };
	__u32 present = 0;

	if (bulk && op == BLOOM_OP_TEST)
		filter.may_contain(key, end, [&](std::string_view, bool hit) { present += hit; });
	else if (bulk)
		filter.insert(key, end);
	else if (op == BLOOM_OP_TEST)
		for (; key != end; ++key)
			present += filter.may_contain(*key);
	else
		for (; key != end; ++key)
			filter.insert(*key);
	return present;
}

template <bool bulk> static __u32 run(void *any, bloom_op op, const keys *keys)
{
	return std::visit([&](auto &filter) {
		switch (keys->width) {
		case 0: return run_width<bulk, 0>(filter, op, keys);
		case 8: return run_width<bulk, 8>(filter, op, keys);
		case 16: return run_width<bulk, 16>(filter, op, keys);
		case 40: return run_width<bulk, 40>(filter, op, keys);
		}
		abort();
	}, *(any_filter *)any);
}

static void *create(__u64 capacity, double rate, __u64 *bits)
{
	auto *any = rate > 1e-5 ? new any_filter(filter_of<8>(capacity, rate)) :
				  new any_filter(filter_of<24>(capacity, rate));

	*bits = std::visit([](auto &filter) { return filter.capacity(); }, *any);
	return any;
}

const struct contender boost_contender = {
	.name = "Boost.Bloom",
	.create = create,
	.clear = [](void *any) { std::visit([](auto &f) { f.clear(); }, *(any_filter *)any); },
	.destroy = [](void *any) { delete (any_filter *)any; },
	.single = run<false>,
	.batch = run<true>,
	.fill = run<true>,
};
