/* SPDX-License-Identifier: GPL-2.0 */
/* Recognising TCP segments with no payload, which a sender repeats on purpose. */
#ifndef BLOOM_CORE_SEGMENTS_H
#define BLOOM_CORE_SEGMENTS_H

#include "packet/frame.h"

/* With @inner, it is the packet inside any tunnels that counts. */
bool bloom_frame_is_bare_segment(const struct bloom_frame *frame, bool inner);

#endif
