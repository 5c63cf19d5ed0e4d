// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>

#include "internal.h"
#include "memory.h"

#ifdef NO_KFUNCS
static char no_kfuncs[] = NO_KFUNCS;
module_param_string(no_kfuncs, no_kfuncs, sizeof(no_kfuncs), 0444);
MODULE_PARM_DESC(no_kfuncs, "Why bloom_bpf.ko was not built with this module");
#endif

static int __init bloom_init(void)
{
	int err;

	bloom_memory_init();

	err = bloom_address_space_init();
	if (err)
		return err;
	err = bloom_vector_init();
	if (err)
		goto exit_address_space;
	err = bloom_env_init();
	if (err)
		goto exit_vector;
	err = bloom_filters_init();
	if (err)
		goto exit_env;
	err = bloom_names_init();
	if (err)
		goto exit_filters;
	err = bloom_device_init();
	if (err)
		goto exit_names;
	return 0;

exit_names:
	bloom_names_exit();
exit_filters:
	bloom_filters_exit();
exit_env:
	bloom_env_exit();
exit_vector:
	bloom_vector_exit();
exit_address_space:
	bloom_address_space_exit();
	return err;
}

static void __exit bloom_exit(void)
{
	bloom_device_exit();
	bloom_names_exit();
	bloom_filters_exit();
	bloom_env_exit();
	bloom_vector_exit();
	bloom_address_space_exit();
}

module_init(bloom_init);
module_exit(bloom_exit);
MODULE_DESCRIPTION("Bloom filters as a kernel service");
MODULE_VERSION(BLOOM_VERSION);
MODULE_LICENSE("GPL");
