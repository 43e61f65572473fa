/* Derived and written functions alternate along a chain of bases, and each class's reference is handled once. */
#include "check.h"

typedef struct {
    PyObject_HEAD
    PyObject *fields[3];
} Object;

static PyTypeObject *Low, *Middle, *High;

static int Middle_traverse(Object *self, visitproc visit, void *arg) {
    Py_VISIT(self->fields[1]);
    return Low->tp_traverse((PyObject *)self, visit, arg);
}

static int Middle_clear(Object *self) {
    Py_CLEAR(self->fields[1]);
    return Low->tp_clear((PyObject *)self);
}

static void Middle_dealloc(Object *self) {
    PyObject_GC_UnTrack(self);
    Py_CLEAR(self->fields[1]);
    Low->tp_dealloc((PyObject *)self);
}

static PyTypeObject *layer(const char *name, const char *member, int index, PyTypeObject *base, PyObject *owner) {
    PyTypeObject *type = PyType_Setup(name, offsetof(Object, fields) + (index + 1) * sizeof(PyObject *));
    PyType_Register(type, PY_TP_BASE, base);
    PyType_Register(type, PY_TP_NEW, PyType_GenericNew);
    PyType_RegisterMember(type, member, T_OBJECT, offsetof(Object, fields) + index * sizeof(PyObject *), 0, NULL);
    if (owner != NULL)
        PyType_Register(type, PY_TP_MODULE, owner);
    if (index == 1) {
        PyType_Register(type, PY_TP_TRAVERSE, Middle_traverse);
        PyType_Register(type, PY_TP_CLEAR, Middle_clear);
        PyType_Register(type, PY_TP_DEALLOC, Middle_dealloc);
    }
    CHECK(PyType_Ready(&type) == 0);
    return type;
}

static void exercise(PyObject *module, PyObject *lower_owner, PyObject *upper_owner) {
    Low = layer("m.Low", "low", 0, &PyBaseObject_Type, lower_owner);
    Middle = layer("m.Middle", "middle", 1, Low, lower_owner);
    High = layer("m.High", "high", 2, Middle, upper_owner);
    CHECK(PyModule_AddType(module, High) == 0);
    /* Without a GIL, a class's count shows what one collection freed only after the next. */
    CHECK_PYTHON("import gc, sys\n"
                 "class Python(High): __slots__ = ()\n"
                 "for cls in High, Python:\n"
                 "    value = []\n"
                 "    gc.collect(), gc.collect()\n"
                 "    before = sys.getrefcount(value), sys.getrefcount(cls)\n"
                 "    for name in 'low', 'middle', 'high', None:\n"
                 "        it = cls()\n"
                 "        it.low = it.middle = it.high = value\n"
                 "        assert gc.get_referents(it).count(value) == 3\n"
                 "        assert gc.get_referents(it).count(cls) == bool(cls.__flags__ & 512)\n"
                 "        if name:\n"
                 "            setattr(it, name, it)\n"
                 "        del it\n"
                 "    gc.collect(), gc.collect()\n"
                 "    after = sys.getrefcount(value), sys.getrefcount(cls)\n"
                 "    assert before == after, (before, after)\n");
}

int main(int Py_UNUSED(count), char **arguments) {
    PyObject *module = start(arguments[0]);
    exercise(module, NULL, NULL);
    exercise(module, NULL, module);
    exercise(module, module, module);
    return finish();
}
