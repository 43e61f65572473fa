/* The slot level: build a type from CPython's own callbacks, with no PyTypeObject initializer.
 *
 *     NoddyType = PyType_Setup("noddy.Noddy", sizeof(Noddy));
 *     PyType_Register(NoddyType, PY_TP_NEW, Noddy_new);
 *     if (PyType_Ready(&NoddyType) < 0)
 *         return NULL;
 *
 * Each macro adds casts, and for a method its file and line, to a function that typereg_api.h describes. */
#ifndef TYPEREG_PYTHON_H
#define TYPEREG_PYTHON_H

#ifndef Py_PYTHON_H
#error "include <Python.h> before <typereg_python.h>"
#endif

#include "typereg.h"

/* A slot's value as a number. An & left on a base that has become a pointer does not compile. */
#ifdef __cplusplus
extern "C++" {
template <class T> static inline ptrdiff_t tr_slot_value(T value) { return (ptrdiff_t)value; }
ptrdiff_t tr_slot_value(PyTypeObject **drop_the_ampersand) = delete;
}
#else
#define tr_slot_value(...)                                                                                     \
    ((void)sizeof(struct {                                                                                     \
         _Static_assert(_Generic((__VA_ARGS__), PyTypeObject **: 0, default: 1), "drop the & before the type"); \
         int unused;                                                                                           \
     }),                                                                                                       \
     (ptrdiff_t)(__VA_ARGS__))
#endif

/* Starts a type; see `TrSlotType_Setup`. */
#define PyType_Setup(name, size) TrSlotType_Setup(name, (ptrdiff_t)(size))
/* Sets a slot; see `TrSlotType_Register`. The value is variadic so that it may be a compound literal. */
#define PyType_Register(type, slot, ...) TrSlotType_Register(type, slot, tr_slot_value(__VA_ARGS__))
/* Adds a method; see `TrSlotType_RegisterMethod`. */
#define PyType_RegisterMethod(type, name, function, flags, doc) \
    TrSlotType_RegisterMethod(type, name, (TrSlotFunction)(function), flags, doc, __FILE__, __LINE__)
/* Adds a method from `TR_FUNCTION`; see `TrSlotType_RegisterTypedMethod`. */
#define PyType_RegisterTypedMethod(type, signature, function, flags, doc) \
    TrSlotType_RegisterTypedMethod(type, signature, function, flags, doc)
/* Adds a function to a module; see `TrSlotModule_RegisterFunction`. */
#define PyModule_RegisterFunction(module, name, function, flags, doc) \
    TrSlotModule_RegisterFunction(module, name, (TrSlotFunction)(function), flags, doc, __FILE__, __LINE__)
/* Adds a member; see `TrSlotType_RegisterMember`. */
#define PyType_RegisterMember(type, name, kind, offset, flags, doc) \
    TrSlotType_RegisterMember(type, name, kind, (ptrdiff_t)(offset), flags, doc)
/* Adds a computed attribute; see `TrSlotType_RegisterGetSet`. */
#define PyType_RegisterGetSet(type, name, get, set, doc, closure) \
    TrSlotType_RegisterGetSet(type, name, (TrSlotFunction)(get), (TrSlotFunction)(set), doc, closure)
/* Adds a class attribute; see `TrSlotType_RegisterAttribute`. */
#define PyType_RegisterAttribute(type, name, value) TrSlotType_RegisterAttribute(type, name, (PyObject *)(value))

static inline int tr_ready_object(PyObject **variable) {
    PyTypeObject *type = variable ? (PyTypeObject *)*variable : NULL;
    int status = TrSlotType_Ready(&type);
    if (variable)
        *variable = (PyObject *)type;
    return status;
}

#ifdef __cplusplus
extern "C++" {
static inline int tr_ready(PyTypeObject **variable) { return TrSlotType_Ready(variable); }
static inline int tr_ready(PyObject **variable) { return tr_ready_object(variable); }
static inline int tr_ready(PyTypeObject *type) { return TrSlotType_ReadyInPlace(type); }
}
#define PyType_Ready(type) tr_ready(type)
#else
/* `PyType_Ready(&pointer)` finishes a builder, and `PyType_Ready(&static_struct)` works as ever. The pointer may be a
 * `PyObject *`, as it often is in a module's state. */
#define PyType_Ready(type)                   \
    _Generic((type),                         \
        PyTypeObject **: TrSlotType_Ready,   \
        PyObject **: tr_ready_object,        \
        default: TrSlotType_ReadyInPlace)(type)
#endif

#if !defined(Py_LIMITED_API) || Py_LIMITED_API + 0 >= 0x03090000
static inline int tr_add_type(PyObject *module, PyTypeObject *type) {
    return TrSlotType_ReadyInPlace(type) < 0 ? -1 : PyModule_AddType(module, type);
}
/* As CPython's own, which readies the type: much code relies on that. */
#define PyModule_AddType(module, type) tr_add_type(module, type)
#endif

#endif
