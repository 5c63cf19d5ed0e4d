/* SPDX-License-Identifier: GPL-2.0 */
/* Found only on kernels that lack a header of this name. */
#include <linux/fs.h>
