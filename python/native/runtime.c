/* typereg._runtime: links the shared library and publishes its function table. */
#include <Python.h>

#include "release.h"
#include "table.h"
#include <typereg_api.h>

static const TrEntry entries[TR_ENTRY_COUNT] = {TR_ENTRIES};
static const TrTable table = {TR_ABI_VERSION, TR_ENTRY_COUNT, TR_RELEASE, entries};

static int publish(PyObject *module) {
    PyObject *capsule = PyCapsule_New((void *)&table, TR_TABLE_CAPSULE, NULL);
    int status = PyModule_AddObjectRef(module, TR_TABLE_ATTRIBUTE, capsule);
    Py_XDECREF(capsule);
    return status;
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, (void *)publish},
#ifdef Py_mod_multiple_interpreters
    {Py_mod_multiple_interpreters, Py_MOD_PER_INTERPRETER_GIL_SUPPORTED},
#endif
#ifdef Py_mod_gil
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = TR_TABLE_MODULE, .m_slots = slots};

PyMODINIT_FUNC PyInit__runtime(void) { return PyModuleDef_Init(&definition); }
