/* Noddy, registered once with a table of methods and once with a single method. */
#include "check.h"

typedef struct {
    PyObject_HEAD
    PyObject *first;
    PyObject *last;
    int number;
} Noddy;

static int destroyed;

static int Noddy_traverse(Noddy *self, visitproc visit, void *arg) {
    Py_VISIT(self->first);
    Py_VISIT(self->last);
    return 0;
}

static int Noddy_clear(Noddy *self) {
    Py_CLEAR(self->first);
    Py_CLEAR(self->last);
    return 0;
}

static void Noddy_dealloc(Noddy *self) {
    destroyed++;
    PyObject_GC_UnTrack(self);
    Noddy_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *Noddy_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(kwargs)) {
    return type->tp_alloc(type, 0);
}

static int Noddy_init(Noddy *self, PyObject *args, PyObject *Py_UNUSED(kwargs)) {
    PyObject *first, *last;
    if (!PyArg_ParseTuple(args, "OO|i", &first, &last, &self->number))
        return -1;
    Py_XSETREF(self->first, Py_NewRef(first));
    Py_XSETREF(self->last, Py_NewRef(last));
    return 0;
}

static PyObject *Noddy_name(Noddy *self, PyObject *Py_UNUSED(ignored)) {
    return PyUnicode_FromFormat("%S %S", self->first, self->last);
}

static PyMemberDef Noddy_members[] = {
    {"first", T_OBJECT_EX, offsetof(Noddy, first), 0, NULL},
    {"last", T_OBJECT_EX, offsetof(Noddy, last), 0, NULL},
    {"number", T_INT, offsetof(Noddy, number), 0, NULL},
    {0},
};

static PyMethodDef Noddy_methods[] = {
    {"name", (PyCFunction)Noddy_name, METH_NOARGS, "Return the name, combining the first and last name"},
    {0},
};

static PyTypeObject *NoddyType;

static void with_a_method_table(void) {
    NoddyType = PyType_Setup("noddy.Noddy", sizeof(Noddy));
    PyType_Register(NoddyType, PY_TP_DEALLOC, Noddy_dealloc);
    PyType_Register(NoddyType, PY_TP_DOC, "Noddy objects");
    PyType_Register(NoddyType, PY_TP_TRAVERSE, Noddy_traverse);
    PyType_Register(NoddyType, PY_TP_CLEAR, Noddy_clear);
    PyType_Register(NoddyType, PY_TP_METHODS, Noddy_methods);
    PyType_Register(NoddyType, PY_TP_MEMBERS, Noddy_members);
    PyType_Register(NoddyType, PY_TP_INIT, Noddy_init);
    PyType_Register(NoddyType, PY_TP_NEW, Noddy_new);
    if (PyType_Ready(&NoddyType) < 0)
        return;
}

static void with_a_single_method(void) {
    NoddyType = PyType_Setup("noddy.Noddy", sizeof(Noddy));
    PyType_Register(NoddyType, PY_TP_DEALLOC, Noddy_dealloc);
    PyType_Register(NoddyType, PY_TP_DOC, "Noddy objects");
    PyType_Register(NoddyType, PY_TP_TRAVERSE, Noddy_traverse);
    PyType_Register(NoddyType, PY_TP_CLEAR, Noddy_clear);
    PyType_RegisterMethod(NoddyType, "name", Noddy_name, METH_NOARGS,
        "Return the name, combining the first and last name");
    PyType_Register(NoddyType, PY_TP_MEMBERS, Noddy_members);
    PyType_Register(NoddyType, PY_TP_INIT, Noddy_init);
    PyType_Register(NoddyType, PY_TP_NEW, Noddy_new);
    if (PyType_Ready(&NoddyType) < 0)
        return;
}

static void exercise(PyObject *module) {
    destroyed = 0;
    CHECK(PyModule_AddType(module, NoddyType) == 0);
    CHECK_PYTHON("import gc\n"
                 "assert (Noddy.__module__, Noddy.__name__, Noddy.__doc__) == ('noddy', 'Noddy', 'Noddy objects')\n"
                 "assert Noddy.name.__doc__.startswith('Return the name')\n"
                 "noddy = Noddy('Big', 'Ears', 7)\n"
                 "assert (noddy.name(), noddy.number) == ('Big Ears', 7)\n"
                 "noddy.first = noddy\n"
                 "del noddy\n"
                 "gc.collect()\n");
    CHECK(destroyed == 1);
}

int main(int Py_UNUSED(count), char **arguments) {
    PyObject *module = start(arguments[0]);
    with_a_method_table();
    exercise(module);
    with_a_single_method();
    exercise(module);
    return finish();
}
