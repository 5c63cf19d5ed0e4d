/* SPDX-License-Identifier: GPL-2.0 */
/* The rules and attachments that keep the modules loaded. On an error these exit. */
#ifndef BLOOMCTL_RULES_H
#define BLOOMCTL_RULES_H

/* These change nothing. The second returns how many times the rules use the match. */
void find_bpf_rules(void);
unsigned int find_iptables_rules(void);

/* Remove all that was found, and enter it in the undo log. */
void remove_rules(void);

#endif
