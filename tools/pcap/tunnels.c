// SPDX-License-Identifier: GPL-2.0
/* Telling the user of tunnels that hide copies. */
#include "cli/message.h"
#include "lib/text/spelling.h"
#include "tunnels.h"

void warn_of_tunnels(const struct tunnel_counts *counts, __u64 packets, const struct bloom_key_spec *key)
{
	if (counts->whole && !key_traits(key)->inner)
		notice("warning: %llu of the %llu packets are in tunnels, whose headers hide copies; %s",
		       counts->whole, packets,
		       key->type == BLOOM_KEY_PAYLOAD ? "try --key packet --inner" : "add --inner");
	if (counts->fragmented)
		notice("warning: %llu tunnel packets are fragmented, and --inner cannot find the copies in them; raise the MTU of the tunnel's path",
		       counts->fragmented);
}
