/* SPDX-License-Identifier: GPL-2.0 */
/* The error rate of blocked bits, worked out apart from the core and in floating point. */
#ifndef BLOOM_NATIVE_MODEL_H
#define BLOOM_NATIVE_MODEL_H

#include <math.h>

#include "filter.h"

/*
 * A visit sets some bits in each of two of a line's eight words. This takes the two words to
 * fill independently, which they nearly do, and so is under the true rate, by up to half.
 */
static inline double blocked_rate(const struct bloom_geometry *geometry, u64 keys)
{
	double mean = 2.0 * keys * geometry->visits / (geometry->bits / 64);
	double chance = exp(-mean), passes = 0;
	u32 bits = geometry->bits_per_word;

	for (u32 visits = 0; visits < 3 * mean + 50; chance *= mean / ++visits)
		passes += chance * pow(1 - pow(1 - bits / 64.0, visits), bits);
	return pow(passes, 2 * geometry->visits);
}

#endif
