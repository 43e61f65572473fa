/* One type and one set of functions. bench/slot_level.py defines NAME, and one of STATIC, REGISTERED and
 * DERIVED to say how the type is made. */
#include <Python.h>
#include <structmember.h>
#include <typereg_python.h>

typedef struct {
    PyObject_HEAD
    PyObject *first;
    double x;
} Box;

static int Box_init(Box *self, PyObject *args, PyObject *Py_UNUSED(kwargs)) {
    PyObject *first;
    if (!PyArg_ParseTuple(args, "Od", &first, &self->x))
        return -1;
    Py_XSETREF(self->first, Py_NewRef(first));
    return 0;
}

static PyObject *Box_twice(Box *self, PyObject *Py_UNUSED(ignored)) { return PyFloat_FromDouble(2 * self->x); }
static PyObject *Box_echo(PyObject *Py_UNUSED(self), PyObject *argument) { return Py_NewRef(argument); }
static Py_ssize_t Box_length(PyObject *Py_UNUSED(self)) { return 1; }

#ifndef DERIVED
static int Box_traverse(Box *self, visitproc visit, void *arg) {
    Py_VISIT(self->first);
    return 0;
}

static int Box_clear(Box *self) {
    Py_CLEAR(self->first);
    return 0;
}

static void Box_dealloc(Box *self) {
    PyObject_GC_UnTrack(self);
    Box_clear(self);
    Py_TYPE(self)->tp_free(self);
}
#endif

static PyMethodDef Box_methods[] = {
    {"twice", (PyCFunction)Box_twice, METH_NOARGS, NULL},
    {"echo", Box_echo, METH_O, NULL},
    {0},
};

static PyMemberDef Box_members[] = {
    {"first", T_OBJECT_EX, offsetof(Box, first), 0, NULL},
    {"x", T_DOUBLE, offsetof(Box, x), 0, NULL},
    {0},
};

static PyTypeObject *make_type(void) {
#ifdef STATIC
    static PyMappingMethods as_mapping = {.mp_length = Box_length, .mp_subscript = Box_echo};
    static PyTypeObject type = {
        PyVarObject_HEAD_INIT(NULL, 0)
        .tp_name = "boxes.Box",
        .tp_basicsize = sizeof(Box),
        .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
        .tp_new = PyType_GenericNew,
        .tp_init = (initproc)Box_init,
        .tp_dealloc = (destructor)Box_dealloc,
        .tp_traverse = (traverseproc)Box_traverse,
        .tp_clear = (inquiry)Box_clear,
        .tp_as_mapping = &as_mapping,
        .tp_methods = Box_methods,
        .tp_members = Box_members,
    };
    return PyType_Ready(&type) < 0 ? NULL : &type;
#else
    PyTypeObject *type = PyType_Setup("boxes.Box", sizeof(Box));
    PyType_Register(type, PY_TP_NEW, PyType_GenericNew);
    PyType_Register(type, PY_TP_INIT, Box_init);
#ifdef REGISTERED
    PyType_Register(type, PY_TP_FLAGS, Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC);
    PyType_Register(type, PY_TP_DEALLOC, Box_dealloc);
    PyType_Register(type, PY_TP_TRAVERSE, Box_traverse);
    PyType_Register(type, PY_TP_CLEAR, Box_clear);
#endif
    PyType_Register(type, PY_MP_LENGTH, Box_length);
    PyType_Register(type, PY_MP_SUBSCRIPT, Box_echo);
    PyType_Register(type, PY_TP_METHODS, Box_methods);
    PyType_Register(type, PY_TP_MEMBERS, Box_members);
    PyType_Ready(&type);
    return type;
#endif
}

static PyObject *find(PyObject *Py_UNUSED(module), PyObject *type) {
    uint32_t origin;
    return TrSlot_Find((PyTypeObject *)type, PY_MP_LENGTH, &origin) ? PyLong_FromLong(origin) : NULL;
}

static PyMethodDef functions[] = {{"find", find, METH_O, NULL}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "boxes", .m_size = -1, .m_methods = functions};

PyMODINIT_FUNC NAME(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module != NULL && PyModule_AddType(module, make_type()) < 0)
        Py_CLEAR(module);
    return module;
}
