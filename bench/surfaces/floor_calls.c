/* The floor: the same names as builtins that do nothing, so that only the interpreter's own cost is left. */
#include <Python.h>

static PyObject *the_vec;

static PyObject *any_arguments(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    Py_RETURN_NONE;
}

static PyObject *one_argument(PyObject *self, PyObject *other) { Py_RETURN_NONE; }
static PyObject *get(PyObject *self, void *closure) { Py_RETURN_NONE; }
static int set(PyObject *self, PyObject *value, void *closure) { return 0; }

static PyObject *construct(PyObject *type, PyObject *const *args, size_t count, PyObject *names) {
    return Py_NewRef(the_vec);
}

static PyTypeObject VecType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "floor_calls.Vec",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_vectorcall = construct,
    .tp_as_number = &(PyNumberMethods){.nb_add = one_argument},
    .tp_methods = (PyMethodDef[]){{"norm2", one_argument, METH_NOARGS}, {"dot", one_argument, METH_O}, {NULL}},
    .tp_getset = (PyGetSetDef[]){{"x", get, set}, {NULL}},
};

static PyMethodDef functions[] = {
    {"add", (PyCFunction)any_arguments, METH_FASTCALL | METH_KEYWORDS},
    {"mixed", (PyCFunction)any_arguments, METH_FASTCALL | METH_KEYWORDS},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "floor_calls", NULL, -1, functions};

PyMODINIT_FUNC PyInit_floor_calls(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddType(module, &VecType) < 0 || !(the_vec = PyObject_New(PyObject, &VecType))) {
        Py_XDECREF(module);
        return NULL;
    }
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
