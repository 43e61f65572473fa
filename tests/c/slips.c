/* What a mechanical port leaves behind still compiles, so each slip must be honoured or caught. */
#include "check.h"

static PyObject *seven(PyObject *Py_UNUSED(self)) { return PyLong_FromLong(7); }
static PyObject *eight(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(ignored)) { return PyLong_FromLong(8); }

static PyTypeObject *instantiable(const char *name) {
    PyTypeObject *type = PyType_Setup(name, 0);
    PyType_Register(type, PY_TP_NEW, PyType_GenericNew);
    return type;
}

static void ready_without_the_ampersand(PyObject *module) {
    PyTypeObject *type = instantiable("m.InPlace"), *builder = type;
    CHECK(PyType_Ready(type) == 0);
    CHECK(PyType_Ready(&type) == 0 && type == builder);
    CHECK(PyModule_AddType(module, type) == 0);
    CHECK(PyModule_AddType(module, instantiable("m.OnlyAdded")) == 0);
    CHECK_PYTHON("InPlace(), OnlyAdded()");

    type = instantiable("m.Heap");
    PyType_Register(type, PY_TP_MODULE, module);
    CHECK(PyType_Ready(type) < 0 && raised("with the &"));
    CHECK(PyType_Ready(&type) == 0 && PyType_GetModule(type) == module);
    Py_XDECREF(type);

    type = instantiable("m.Wrong");
    PyType_Register(type, 77777, seven);
    CHECK(PyType_Ready(type) < 0 && raised("'m.Wrong': unknown slot"));
    CHECK(PyType_Ready(&type) < 0 && raised("'m.Wrong': unknown slot") && type == NULL);

    /* A file that lacks our header calls CPython's own function. */
    type = instantiable("m.Elsewhere");
    CHECK((PyType_Ready)(type) < 0 && PyErr_ExceptionMatches(PyExc_SystemError));
    PyErr_Clear();
    CHECK(PyType_Ready(&type) == 0);
}

static void fields_assigned_directly(PyObject *module) {
    static PyNumberMethods as_number = {.nb_negative = seven};
    static PyMethodDef methods[] = {{"eight", eight, METH_NOARGS, NULL}, {0}};
    PyTypeObject *type = PyType_Setup("m.Assigned", sizeof(PyListObject));
    PyType_Register(type, PY_NB_POSITIVE, seven);
    PyType_RegisterMethod(type, "registered", eight, METH_NOARGS, NULL);
    type->tp_base = &PyList_Type;
    type->tp_as_number = &as_number;
    type->tp_methods = methods;
    type->tp_doc = "Assigned.";
    type->tp_flags = Py_TPFLAGS_DEFAULT;
    type->tp_dict = Py_BuildValue("{si}", "preset", 9);
    CHECK(PyType_Ready(&type) == 0 && PyModule_AddType(module, type) == 0);
    CHECK(!PyType_HasFeature(type, Py_TPFLAGS_BASETYPE));
    CHECK_PYTHON("it = Assigned('ab')\n"
                 "assert (it, -it, +it, it.eight(), it.registered(), it.preset) == (['a', 'b'], 7, 7, 8, 8, 9)\n"
                 "assert Assigned.__doc__ == 'Assigned.'\n");
}

static void bases_that_are_not_ready(PyObject *module) {
    static PyTypeObject plain;
    plain = (PyTypeObject){PyVarObject_HEAD_INIT(NULL, 0).tp_name = "m.Plain"};
    PyTypeObject *base = instantiable("m.Base"), *leaf = PyType_Setup("m.Leaf", 0);
    plain.tp_base = base;
    PyType_Register(leaf, PY_TP_BASE, &plain);
    CHECK(PyType_Ready(&leaf) == 0 && PyType_Ready(&plain) == 0 && PyType_Ready(&base) == 0);
    CHECK(PyModule_AddType(module, leaf) == 0);
    CHECK_PYTHON("assert [each.__name__ for each in type(Leaf()).__mro__] == ['Leaf', 'Plain', 'Base', 'object']");

    /* A heap type is not at its builder's address. */
    base = instantiable("m.HeapBase"), leaf = PyType_Setup("m.HeapLeaf", 0);
    leaf->tp_base = base;
    PyType_Register(base, PY_TP_MODULE, module);
    PyType_Register(leaf, PY_TP_MODULE, module);
    CHECK(PyType_Ready(&base) == 0 && PyType_Ready(&leaf) == 0 && leaf->tp_base == base);
    Py_XDECREF(leaf);
    Py_XDECREF(base);

    base = PyType_Setup("m.Tiny", 1), leaf = PyType_Setup("m.Orphan", 0);
    leaf->tp_base = base;
    CHECK(PyType_Ready(&base) < 0 && raised("too small"));
    CHECK(PyType_Ready(&leaf) < 0 && raised("'m.Tiny', whose Ready failed"));

    base = PyType_Setup("m.Hen", 0), leaf = PyType_Setup("m.Egg", 0);
    leaf->tp_base = base, base->tp_base = leaf;
    CHECK(PyType_Ready(&leaf) < 0 && raised("a base is the type itself"));
    CHECK(PyType_Ready(&base) < 0 && raised("m.Hen"));
}

static void register_on_a_finished_type(void) {
    PyObject *type = (PyObject *)instantiable("m.Finished");
    CHECK(PyType_Ready(&type) == 0);
    CHECK(PyType_Register((PyTypeObject *)type, PY_TP_REPR, seven) < 0 && raised("'m.Finished': it is a finished"));
    CHECK(PyType_RegisterMethod(&PyList_Type, "eight", eight, METH_NOARGS, NULL) < 0 && raised("'list'"));
}

int main(int Py_UNUSED(count), char **arguments) {
    PyObject *module = start(arguments[0]);
    ready_without_the_ampersand(module);
    fields_assigned_directly(module);
    bases_that_are_not_ready(module);
    register_on_a_finished_type();
    return finish();
}
