"""examples-c/noddy.c, and the header that it uses, under each compiler."""

import gc
import weakref

import pytest

from conftest import EXAMPLES

# These modules do not say that they can do without the GIL.
pytestmark = pytest.mark.filterwarnings("ignore:The global interpreter lock")
LIMITED = "-DPy_LIMITED_API=0x030A0000"


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flags", [[], [LIMITED]], ids=["full", "limited"])
def test_noddy(build, tool, compiler, flags):
    tool(compiler)
    Noddy = build("noddy", EXAMPLES / "noddy.c", compiler=compiler, flags=flags).Noddy
    assert (Noddy.__module__, Noddy.__doc__, Noddy.number.__doc__) == ("noddy", "Noddy objects", "A number.")
    assert (Noddy().name(), Noddy("Big", last="Ears").name(), Noddy(number=3).number) == (" ", "Big Ears", 3)

    class Child(Noddy):
        pass

    plain, child = Noddy(), Child()
    plain.first, child.last = child, plain
    gone = weakref.ref(child)
    del plain, child
    gc.collect()
    assert gone() is None


CPP = """
#include <Python.h>
#include <structmember.h>
#include <typereg_python.h>

struct Box { PyObject_HEAD PyObject *item; };
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "boxes", {}, -1, {}, {}, {}, {}, {}};

PyMODINIT_FUNC PyInit_boxes() {
    PyTypeObject *type = PyType_Setup("boxes.Box", sizeof(Box));
    PyType_Register(type, PY_TP_NEW, PyType_GenericNew);
    PyType_Register(type, PY_TP_STR, nullptr);
    PyType_Register(type, PY_TP_REPR, +[](PyObject *) { return PyUnicode_FromString("box"); });
    PyType_RegisterMember(type, "item", T_OBJECT, offsetof(Box, item), 0, nullptr);
    PyType_RegisterMethod(type, "same", (+[](PyObject *self, PyObject *) { return Py_NewRef(self); }), METH_NOARGS, "");
    PyType_RegisterGetSet(type, "one", (+[](PyObject *, void *) { return PyLong_FromLong(1); }), NULL, NULL, NULL);
    PyType_RegisterGetSet(type, "two", (+[](Box *, void *) { return PyLong_FromLong(2); }), nullptr, nullptr, nullptr);
    PyType_RegisterAttribute(type, "base", &PyBaseObject_Type);
    if (PyType_Ready(&type) < 0 || PyType_Ready(&PyList_Type) < 0)
        return nullptr;
    PyObject *module = PyModule_Create(&definition);
    return module && PyModule_AddType(module, type) == 0 ? module : nullptr;
}
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_header_serves_cpp(build, tool, compiler):
    tool(compiler)
    box = build("boxes", CPP, compiler=compiler, std="c++17", flags=[LIMITED]).Box()
    assert (repr(box), box.same(), box.item, box.one, box.two, box.base) == ("box", box, None, 1, 2, object)


@pytest.mark.once
@pytest.mark.parametrize(("compiler", "std"), [("gcc", "c11"), ("clang", "c11"), ("g++", "c++17")])
def test_the_address_of_a_type_pointer_is_no_base(build, tool, compiler, std):
    tool(compiler)
    source = """
        #include <Python.h>
        #include <typereg_python.h>
        void derive(PyTypeObject *type, PyTypeObject *base) { PyType_Register(type, PY_TP_BASE, &base); }
    """
    with pytest.raises(build.CompileError, match=r"drop.the"):
        build.compile("slip", source, compiler=compiler, std=std)
