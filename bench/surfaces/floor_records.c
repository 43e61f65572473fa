/* The floor: a record that checks, makes and formats nothing, so that only the interpreter's own cost is left. */
#include <Python.h>
#include <structmember.h>

typedef struct {
    PyObject_HEAD
    PyObject *value;
} Person;

static PyObject *the_person, *the_copy, *the_text, *the_reduction;

static PyObject *construct(PyObject *type, PyObject *const *args, size_t count, PyObject *names) {
    return Py_NewRef(the_person);
}

static PyObject *compare(PyObject *self, PyObject *other, int how) { Py_RETURN_TRUE; }
static Py_hash_t hash(PyObject *self) { return (Py_hash_t)self; }
static PyObject *show(PyObject *self) { return Py_NewRef(the_text); }
static int set(PyObject *self, PyObject *name, PyObject *value) { return 0; }
static PyObject *copy(PyObject *self, PyObject *memo) { return Py_NewRef(the_copy); }
static PyObject *reduce(PyObject *self, PyObject *protocol) { return Py_NewRef(the_reduction); }

static PyTypeObject PersonType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "floor_records.Person",
    .tp_basicsize = sizeof(Person),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_vectorcall = construct,
    .tp_richcompare = compare,
    .tp_hash = hash,
    .tp_repr = show,
    .tp_setattro = set,
    .tp_members = (PyMemberDef[]){{"first", T_OBJECT_EX, offsetof(Person, value)},
                                  {"age", T_OBJECT_EX, offsetof(Person, value)},
                                  {NULL}},
    .tp_methods = (PyMethodDef[]){{"__copy__", copy, METH_NOARGS},
                                  {"__deepcopy__", copy, METH_O},
                                  {"__reduce_ex__", reduce, METH_O},
                                  {NULL}},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "floor_records", NULL, -1};

PyMODINIT_FUNC PyInit_floor_records(void) {
    PyObject *module = PyModule_Create(&definition), *type = (PyObject *)&PersonType;
    if (!module || PyModule_AddType(module, &PersonType) < 0 || PyModule_AddObjectRef(module, "FrozenPerson", type) < 0 ||
        !(the_person = PyType_GenericAlloc(&PersonType, 0)) || !(the_copy = PyType_GenericAlloc(&PersonType, 0)) ||
        !(the_text = PyUnicode_FromString("Person")) ||
        !(the_reduction = Py_BuildValue("O(ssi)", type, "Ada", "Lovelace", 36))) {
        Py_XDECREF(module);
        return NULL;
    }
    ((Person *)the_person)->value = Py_NewRef(Py_None);
#ifdef Py_GIL_DISABLED
    PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
    return module;
}
