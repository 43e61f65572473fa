/* Slot-level types with typed methods and forwarded builtins. make(heap, mistake) builds a new one each time. */
#include <Python.h>
#include <typereg_python.h>

typedef struct {
    PyObject_HEAD
    int64_t count;
} Cell;

TR_FUNCTION(int64_t, cell_add, Cell *self, int64_t amount) { return self->count += amount; }
TR_FUNCTION(int64_t, cell_add_text, Cell *self, const char *text) { return self->count += (int64_t)strlen(text); }
TR_FUNCTION(int64_t, cell_sum, const Cell *self, const Cell *other) { return self->count + other->count; }
TR_FUNCTION(PyObject *, cell_pair, PyObject *self, PyObject *other) { return PyTuple_Pack(2, self, other); }
TR_FUNCTION(PyObject *, cell_new, TrObject *cls) { return PyObject_CallNoArgs(cls); }
TR_FUNCTION(int64_t, twice, int64_t n) { return 2 * n; }
TR_FUNCTION(void, cell_fail, Cell *self) { PyErr_Format(PyExc_ValueError, "%d", (int)self->count); }

/* Each returns what CPython gave it. */
static PyObject *one(PyObject *self, PyObject *argument) {
    return PyTuple_Pack(2, self ? self : Py_None, argument ? argument : Py_None);
}
static PyObject *keywords(PyObject *self, PyObject *args, PyObject *kwargs) {
    return PyTuple_Pack(3, self, args, kwargs ? kwargs : Py_None);
}
static PyObject *defining(PyObject *self, PyTypeObject *cls, PyObject *const *args, size_t count, PyObject *names) {
    return Py_BuildValue("OOOO", self, cls, count ? args[0] : Py_None, names ? names : Py_None);
}

static PyMethodDef table[] = {
    {"clinic", one, METH_O | TR_METH_FUNCTION, "clinic($self, key, /)\n--\n\nFrom a table."},
    {"bare", one, METH_VARARGS | TR_METH_FUNCTION, NULL},
    {"builtin", one, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

static PyObject *make(PyObject *module, PyObject *args) {
    int heap, mistake = 0;
    if (!PyArg_ParseTuple(args, "p|i", &heap, &mistake))
        return NULL;
    PyTypeObject *type = PyType_Setup("joins.Cell", sizeof(Cell));
    PyType_Register(type, PY_TP_NEW, PyType_GenericNew);
    PyType_RegisterTypedMethod(type, "add(self, amount=1)", TR_DEF(cell_add), 0, "Add.");
    PyType_RegisterTypedMethod(type, "grow", TR_DEF(cell_add), 0, NULL);
    PyType_RegisterTypedMethod(type, "grow", TR_DEF(cell_add_text), 0, NULL);
    PyType_RegisterTypedMethod(type, "sum(self, other: Cell)", TR_DEF(cell_sum), 0, NULL);
    PyType_RegisterTypedMethod(type, "pair", TR_DEF(cell_pair), 0, NULL);
    PyType_RegisterTypedMethod(type, "new(cls) -> Cell", TR_DEF(cell_new), TR_CLASS_METHOD, NULL);
    PyType_RegisterTypedMethod(type, "twice", TR_DEF(twice), TR_STATIC_METHOD | TR_RELEASE_GIL, NULL);
    PyType_RegisterTypedMethod(type, "fail", TR_DEF(cell_fail), 0, NULL);

    PyType_Register(type, PY_TP_METHODS, table);
    PyType_RegisterMethod(type, "one(key: Cell | None) -> tuple", one, METH_O | TR_METH_FUNCTION, "One.");
    PyType_RegisterMethod(type, "none", one, METH_NOARGS | TR_METH_FUNCTION, NULL);
    PyType_RegisterMethod(type, "many(self, a: Late = LATE, *rest, b: 'Unknown' = IN_C, c=[1])", keywords,
                          METH_VARARGS | METH_KEYWORDS | TR_METH_FUNCTION, NULL);
    PyType_RegisterMethod(type, "of_class(key)", one, METH_O | METH_CLASS | TR_METH_FUNCTION, NULL);
    PyType_RegisterMethod(type, "static(key)", one, METH_O | METH_STATIC | TR_METH_FUNCTION, NULL);
    PyType_RegisterMethod(type, "defining", defining, METH_METHOD | METH_FASTCALL | METH_KEYWORDS | TR_METH_FUNCTION,
                          NULL);
    if (heap)
        PyType_Register(type, PY_TP_MODULE, module);

    switch (mistake) {
    case 1: PyType_RegisterTypedMethod(type, "wrong(self, amount: str)", TR_DEF(cell_add), 0, NULL); break;
    case 2: PyType_RegisterTypedMethod(type, "__add__", TR_DEF(cell_sum), 0, NULL); break;
    case 3: PyType_RegisterTypedMethod(type, "wrong", TR_DEF(cell_add), TR_RELEASE_GIL, NULL); break;
    case 4: PyType_RegisterTypedMethod(type, "one", TR_DEF(cell_add), 0, NULL); break;
    case 5: PyType_RegisterMethod(type, "add", one, METH_O, NULL); break;
    case 6: PyType_RegisterTypedMethod(type, "wrong", NULL, 0, NULL); break;
    case 7: PyType_RegisterTypedMethod(type, NULL, TR_DEF(twice), 0, NULL); break;
    case 8: PyType_RegisterTypedMethod(type, "wrong", TR_DEF(twice), 0, NULL); break;
    case 9: PyType_RegisterTypedMethod(type, "wrong(self, other: int)", TR_DEF(cell_sum), 0, NULL); break;
    case 10: PyType_RegisterMethod(type, "wrong(a, b)", one, METH_O | TR_METH_FUNCTION, NULL); break;
    case 11: PyType_RegisterTypedMethod(type, "add", TR_DEF(cell_add), 0, NULL); break;
    }
    if (PyType_Ready(&type) < 0)
        return NULL;
    return heap ? (PyObject *)type : Py_NewRef((PyObject *)type);
}

static PyObject *add_to(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *target;
    const char *name, *doc;
    int flags;
    if (!PyArg_ParseTuple(args, "Oziz", &target, &name, &flags, &doc))
        return NULL;
    return PyModule_RegisterFunction(target, name, one, flags, doc) < 0 ? NULL : Py_NewRef(Py_None);
}

static int execute(PyObject *module) {
    return PyModule_RegisterFunction(module, "make", make, METH_VARARGS, NULL) < 0 ||
                   PyModule_RegisterFunction(module, "add_to", add_to, METH_VARARGS, NULL) < 0 ||
                   PyModule_AddIntMacro(module, TR_METH_FUNCTION) < 0
               ? -1
               : 0;
}

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, execute},
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "joins", .m_slots = slots};

PyMODINIT_FUNC PyInit_joins(void) { return PyModuleDef_Init(&definition); }
