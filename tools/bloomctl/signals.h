/* SPDX-License-Identifier: GPL-2.0 */
/* Letting a signal end the program only once no work would be lost. */
#ifndef BLOOMCTL_SIGNALS_H
#define BLOOMCTL_SIGNALS_H

/* Turn a closed pipe and a limit on file size into write errors. */
void catch_signals(void);

/* A fatal signal between these two takes effect in the second. Pairs may nest. */
void defer_signals(void);
void allow_signals(void);

/* Block or unblock one signal. */
void block_signal(int number, bool blocked);

bool signal_waits(void);
/* Whether the user sent another signal a second or more after the one that waits. */
bool user_is_impatient(void);

#endif
