/* SPDX-License-Identifier: GPL-2.0 */
/* Rules as people write them. Functions that return a string return NULL or a message. */
#ifndef BLOOM_FIREWALL_RULES_H
#define BLOOM_FIREWALL_RULES_H

#include "cli/options.h"
#include "ruleset.h"

extern const struct option_entry rule_options[];
#define RULE_OPTIONS "src dst out dev mark"

/* @context is a struct rule. */
const char *take_rule_option(int code, const char *value, void *context);
const char *name_filter(struct rule *rule, const char *name);

/* Check that the rule is whole and that its filter suits it, and fill in the filter's id. */
const char *resolve_rule(struct rule *rule);

/* Whether the rule's device, if it names one, has that name now. */
bool device_is_there(const struct rule *rule);

/* The index of the rule that looks at the same packets in the same filter, or set->count. */
unsigned int find_rule(const struct ruleset *set, const struct rule *rule);

/* Append the rule, or put it in the place of the one that find_rule() gives. */
const char *put_rule(struct ruleset *set, const struct rule *rule);

/* Read a rule from each line. Reports the lines that it cannot use, and returns how many. */
unsigned int read_rules(const char *path, struct ruleset *set);

#endif
