/* SPDX-License-Identifier: GPL-2.0 */
/* Attributes that older kernels lack. Kbuild puts this before every file. */
#ifndef __uninitialized
#if __has_attribute(__uninitialized__)
#define __uninitialized __attribute__((__uninitialized__))
#else
#define __uninitialized
#endif
#endif
