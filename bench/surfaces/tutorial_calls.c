/* The C API as CPython's tutorial teaches it: format strings, a static type and tp_init. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

typedef struct {
    PyObject_HEAD
    double x, y;
} Vec;

static PyTypeObject VecType;

static PyObject *add(PyObject *module, PyObject *args, PyObject *keywords) {
    static char *names[] = {"a", "b", NULL};
    long long a, b;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "LL", names, &a, &b))
        return NULL;
    return PyLong_FromLongLong(a + b);
}

static PyObject *mixed(PyObject *module, PyObject *args, PyObject *keywords) {
    static char *names[] = {"count", "scale", "name", "flag", "offset", NULL};
    long long count, offset = 0;
    double scale;
    const char *name;
    int flag = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "Lds|pL", names, &count, &scale, &name, &flag, &offset))
        return NULL;
    return PyFloat_FromDouble(count * scale + name[0] + flag + offset);
}

static int vec_init(Vec *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"x", "y", NULL};
    return PyArg_ParseTupleAndKeywords(args, keywords, "dd", names, &self->x, &self->y) ? 0 : -1;
}

static PyObject *vec_norm2(Vec *self, PyObject *unused) {
    return PyFloat_FromDouble(self->x * self->x + self->y * self->y);
}

static PyObject *vec_dot(Vec *self, PyObject *args, PyObject *keywords) {
    static char *names[] = {"other", NULL};
    Vec *other;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O!", names, &VecType, &other))
        return NULL;
    return PyFloat_FromDouble(self->x * other->x + self->y * other->y);
}

static PyObject *vec_add(PyObject *left, PyObject *right) {
    if (!PyObject_TypeCheck(left, &VecType) || !PyObject_TypeCheck(right, &VecType))
        Py_RETURN_NOTIMPLEMENTED;
    Vec *sum = (Vec *)VecType.tp_alloc(&VecType, 0);
    if (sum) {
        sum->x = ((Vec *)left)->x + ((Vec *)right)->x;
        sum->y = ((Vec *)left)->y + ((Vec *)right)->y;
    }
    return (PyObject *)sum;
}

static PyTypeObject VecType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tutorial_calls.Vec",
    .tp_basicsize = sizeof(Vec),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_new = PyType_GenericNew,
    .tp_init = (initproc)vec_init,
    .tp_as_number = &(PyNumberMethods){.nb_add = vec_add},
    .tp_members = (PyMemberDef[]){{"x", T_DOUBLE, offsetof(Vec, x)}, {"y", T_DOUBLE, offsetof(Vec, y)}, {NULL}},
    .tp_methods = (PyMethodDef[]){{"norm2", (PyCFunction)vec_norm2, METH_NOARGS},
                                  {"dot", (PyCFunction)vec_dot, METH_VARARGS | METH_KEYWORDS},
                                  {NULL}},
};

static PyMethodDef functions[] = {
    {"add", (PyCFunction)add, METH_VARARGS | METH_KEYWORDS},
    {"mixed", (PyCFunction)mixed, METH_VARARGS | METH_KEYWORDS},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "tutorial_calls", NULL, -1, functions};

PyMODINIT_FUNC PyInit_tutorial_calls(void) {
    PyObject *module = PyModule_Create(&definition);
    if (!module || PyModule_AddType(module, &VecType) < 0) {
        Py_XDECREF(module);
        return NULL;
    }
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
