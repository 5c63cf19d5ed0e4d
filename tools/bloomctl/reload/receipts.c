// SPDX-License-Identifier: GPL-2.0
/* The receipts that tools/package/filters writes. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include <kbloom.h>
#include "programs.h"
#include "receipts.h"

#define RECEIPT_SIZE	256

static struct receipt {
	const char *name, *path;
	const char *snapshot;	/* the last line, which describes the file */
	struct receipt *next;
} *receipts;

static bool identify(const char *name, char identity[RECEIPT_SIZE])
{
	struct bloom_info info = { .size = sizeof(info), .flags = BLOOM_INFO_F_SAMPLE };
	struct kbloom *filter = NULL;
	struct stat device;
	int err = kbloom_open(name, &filter) ?: kbloom_info(filter, &info) ?: stat(BLOOM_DEVICE, &device);

	kbloom_close(filter);
	if (!err)
		sprintf(identity, "\"id\": %llu\n%llu\n", info.id, (unsigned long long)device.st_ino);
	return !err;
}

void note_receipt(const char *name)
{
	const char *path = text_of("/run/bloom/%s", name);
	char text[RECEIPT_SIZE], identity[RECEIPT_SIZE];
	FILE *file = fopen(path, "re");
	struct receipt *receipt;

	if (!file)
		return;
	text[fread(text, 1, sizeof(text) - 1, file)] = 0;
	fclose(file);
	if (!identify(name, identity) || strncmp(text, identity, strlen(identity)))
		return;
	receipt = allocate(1, sizeof(*receipt));
	*receipt = (struct receipt){ text_of("%s", name), path, text_of("%s", text + strlen(identity)), receipts };
	receipts = receipt;
}

void renew_receipts(void)
{
	const struct receipt *receipt;
	char identity[RECEIPT_SIZE];

	for (receipt = receipts; receipt; receipt = receipt->next) {
		FILE *file = identify(receipt->name, identity) ? fopen(receipt->path, "we") : NULL;

		if (file) {
			fprintf(file, "%s%s", identity, receipt->snapshot);
			fclose(file);
		}
	}
}
