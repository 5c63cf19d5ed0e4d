// SPDX-License-Identifier: GPL-2.0
/*
 * A program that uses libkbloom: print each word of the input the first time that it comes.
 * It keeps a filter of its own, or uses the kernel's filter that its argument names.
 *
 *   cc -o new_words new_words.c $(pkg-config --cflags --libs kbloom)
 *   echo to be or not to be | ./new_words
 */
#include <kbloom.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int print_new_words(struct kbloom *filter)
{
	int seen = 0;
	char *word;

	while (seen >= 0 && scanf("%ms", &word) == 1) {
		seen = kbloom_apply(filter, BLOOM_OP_TEST_AND_ADD, word, strlen(word));
		if (!seen)
			puts(word);
		free(word);
	}
	return seen < 0 ? seen : 0;
}

int main(int argc, char **argv)
{
	/* With no capacity, the filter grows as words come. */
	struct kbloom_definition definition = { .rate = 0.000001 };
	struct kbloom *filter;
	int err;

	err = argc > 1 ? kbloom_open(argv[1], &filter) : kbloom_create(&definition, 0, &filter);
	if (!err) {
		err = print_new_words(filter);
		kbloom_close(filter);
	}
	if (err)
		fprintf(stderr, "new_words: %s\n", strerror(-err));
	return err || ferror(stdin) || fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
