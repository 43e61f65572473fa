/* static.c after the port. */
#include "squares.h"

#include <typereg_python.h>

static PyTypeObject *SquaresType;

PyMODINIT_FUNC PyInit_squares(void) {
    SquaresType = PyType_Setup("squares.Squares", sizeof(Squares));
    PyType_Register(SquaresType, PY_TP_FLAGS, Py_TPFLAGS_DEFAULT);
    PyType_Register(SquaresType, PY_TP_NEW, PyType_GenericNew);
    PyType_Register(SquaresType, PY_TP_INIT, Squares_init);
    PyType_Register(SquaresType, PY_SQ_ITEM, Squares_item);
    PyType_Register(SquaresType, PY_TP_METHODS, Squares_methods);
    if (PyType_Ready(&SquaresType) < 0)
        return NULL;

    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "squares", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddType(module, SquaresType) < 0)
        Py_CLEAR(module);
    return module;
}
