// SPDX-License-Identifier: GPL-2.0
/* kbloom._core: libkbloom for the Python code in kbloom/, which is what programs use. */
#include "core.h"

PyMODINIT_FUNC PyInit__core(void)
{
	static PyModuleDef definition = {
		PyModuleDef_HEAD_INIT, .m_name = "kbloom._core", .m_size = -1, .m_methods = handle_functions,
	};
	PyObject *module = PyModule_Create(&definition);
	PyObject *base = module ? make_base_type() : NULL;

	if (!base || PyModule_AddObjectRef(module, "Base", base) ||
	    PyModule_AddStringConstant(module, "VERSION", VERSION) ||
	    PyModule_AddIntConstant(module, "TEST", BLOOM_OP_TEST) ||
	    PyModule_AddIntConstant(module, "ADD", BLOOM_OP_ADD) ||
	    PyModule_AddIntConstant(module, "TEST_AND_ADD", BLOOM_OP_TEST_AND_ADD) ||
	    PyModule_AddIntConstant(module, "REMOVE", BLOOM_OP_REMOVE))
		Py_CLEAR(module);
	Py_XDECREF(base);
	return module;
}
