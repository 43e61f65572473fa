/* Before the port: a static type, with no typereg. */
#include "squares.h"

static PySequenceMethods Squares_as_sequence = {.sq_item = Squares_item};

static PyTypeObject SquaresType = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "squares.Squares",
    .tp_basicsize = sizeof(Squares),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = PyType_GenericNew,
    .tp_init = Squares_init,
    .tp_as_sequence = &Squares_as_sequence,
    .tp_methods = Squares_methods,
};

PyMODINIT_FUNC PyInit_squares(void) {
    if (PyType_Ready(&SquaresType) < 0)
        return NULL;

    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "squares", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, &SquaresType) < 0)
        Py_CLEAR(module);
    return module;
}
