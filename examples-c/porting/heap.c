/* The same class as a heap type, with a method that has a signature and uses the slot lookup. */
#include "squares.h"

#include <typereg_python.h>

static PyObject *Squares_longer_than(PyObject *self, PyObject *other) {
    lenfunc length = (lenfunc)TrSlot_Find(Py_TYPE(other), PY_SQ_LENGTH, NULL);
    Py_ssize_t count = length(other); /* a dict's length; TypeError for an int */
    return count < 0 ? NULL : PyBool_FromLong(((Squares *)self)->length > count);
}

static int add_type(PyObject *module) {
    PyTypeObject *type = PyType_Setup("squares.Squares", sizeof(Squares));
    PyType_Register(type, PY_TP_MODULE, module);
    PyType_Register(type, PY_TP_FLAGS, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE);
    PyType_Register(type, PY_TP_INIT, Squares_init);
    PyType_Register(type, PY_SQ_ITEM, Squares_item);
    PyType_Register(type, PY_TP_METHODS, Squares_methods);
    PyType_RegisterMethod(type, "longer_than(self, other, /)", Squares_longer_than, METH_O, "Compare lengths.");
    if (PyType_Ready(&type) < 0)
        return -1;
    int status = PyModule_AddType(module, type);
    Py_DECREF(type);
    return status;
}

PyMODINIT_FUNC PyInit_squares(void) {
    static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_type}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "squares", .m_slots = slots};
    return PyModuleDef_Init(&definition);
}
