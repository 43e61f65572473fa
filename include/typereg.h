/* The typed level: plain structs, plain C functions, and no Python.h.
 *
 * Everything here is sugar for the functions and structs of typereg_api.h. Names that end in an underscore, and
 * those that start with tr_, are the macros' own. */
#ifndef TYPEREG_H
#define TYPEREG_H

#include "typereg_api.h"
#include "typereg_callback.h"
#include "typereg_fold.h"
#include "typereg_kinds.h"
#include "typereg_padding.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/** Defines a static C function together with its descriptor: `TR_FUNCTION(double, half, double x) { ... }`. With no
 * parameters, write `void`. An optional first parameter `TrCall *` gives access to the call. */
#define TR_FUNCTION(result, name, ...)                                                                      \
    static result name(__VA_ARGS__);                                                                        \
    TR_DESCRIBE_(result, name, tr_thunk_##name, tr_def_##name, #result " " #name "(" #__VA_ARGS__ ")", __VA_ARGS__); \
    static result name(__VA_ARGS__)

/** Describes a function that already exists: `TR_BIND(double, hypot, double x, double y);`. It does not compile unless
 * that is the function's real prototype. */
#define TR_BIND(result, name, ...)                 \
    TR_CHECK_PROTOTYPE_(result, name, __VA_ARGS__) \
    TR_DESCRIBE_(result, name, tr_thunk_##name, tr_def_##name, #result " " #name "(" #__VA_ARGS__ ")", __VA_ARGS__)

/** Defines a C function through which a library calls Python: `TR_CALLBACK(int, progress, void *, data, int, done);`.
 * Each of its up to 12 parameters is a type, a comma and a name. With none, write `void`. */
#define TR_CALLBACK(result, name, ...) \
    TR_CALLBACK_(result, name, tr_callback_##name, tr_prototype_##name, tr_def_##name, __VA_ARGS__)

/** The descriptor that `TR_FUNCTION`, `TR_BIND` or `TR_CALLBACK` made. */
#define TR_DEF(name) (&tr_def_##name)

/** Three arguments that describe a struct: its name, size and alignment. In C++, only a converter's type may have a
 * constructor or a destructor. */
#define TR_STRUCT(type) TR_STRUCT_NAME_(type, #type), sizeof(type), TR_ALIGNOF_(type)

/** In place of `TR_STRUCT`, for a class around a library's pointer: `TR_HANDLE(sqlite3 *)`, or `TR_HANDLE(gzFile)` for a
 * typedef of one. */
#define TR_HANDLE(type) #type, sizeof(type), 0

/** In place of `TR_STRUCT`, for a class that has no data of its own. */
#define TR_NO_STRUCT NULL, 0, 1

/** Four arguments that describe a field: its struct's name, and its offset, size and kind. */
#define TR_FIELD(type, field) #type, offsetof(type, field), sizeof(((type *)0)->field), TR_FIELD_KIND_(type, field)

/** The number of items in an array. */
#define TR_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/** Defines the init function of the module `name`, which calls `int setup(TrModule *)`. */
#define TR_MODULE(name, setup, flags)      \
    TR_EXPORT_ TrObject *PyInit_##name(void); \
    TR_EXPORT_ TrObject *PyInit_##name(void) { return TrModule_Init(#name, TR_SETUP_(setup), flags, TR_ABI_VERSION); }

/** Lets `TrType_Register` take text or flags with no cast. */
#define TrType_Register(type, slot, value) TrType_Register(type, slot, (size_t)(value))

/** `self`'s struct of another class, such as a base's: see `TrCall_SelfStruct`. */
#define TR_SELF_AS(call, type) ((type *)TrCall_SelfStruct(call, #type, sizeof(type)))

/** The struct in any object: see `TrCall_Struct`. */
#define TR_AS(call, object, type) ((type *)TrCall_Struct(call, object, #type, sizeof(type)))

/** The pointer in a handle, as `TR_HANDLE` names its type: see `TrCall_Struct`. */
#define TR_AS_HANDLE(call, object, type) ((type)TrCall_Struct(call, object, #type, 0))

/** The struct of a new instance: see `TrCall_New`. */
#define TR_NEW(call, type) ((type *)TrCall_New(call, #type, sizeof(type)))

/** The module's state: see `TrCall_State`. */
#define TR_STATE(call, type) ((type *)TrCall_State(call, #type, sizeof(type)))

/** `None`, borrowed. */
#define TR_NONE TrObject_None()
/** `NotImplemented`, borrowed. */
#define TR_NOT_IMPLEMENTED TrObject_NotImplemented()

/** `AttributeError`. `TrErr_Builtin` gives every other builtin exception too. */
#define TR_EXC_ATTRIBUTE TrErr_Builtin("AttributeError")
/** `IndexError`. */
#define TR_EXC_INDEX TrErr_Builtin("IndexError")
/** `KeyError`. */
#define TR_EXC_KEY TrErr_Builtin("KeyError")
/** `MemoryError`. */
#define TR_EXC_MEMORY TrErr_Builtin("MemoryError")
/** `OSError`. */
#define TR_EXC_OS TrErr_Builtin("OSError")
/** `OverflowError`. */
#define TR_EXC_OVERFLOW TrErr_Builtin("OverflowError")
/** `RuntimeError`. */
#define TR_EXC_RUNTIME TrErr_Builtin("RuntimeError")
/** `StopIteration`. */
#define TR_EXC_STOP_ITERATION TrErr_Builtin("StopIteration")
/** `TypeError`. */
#define TR_EXC_TYPE TrErr_Builtin("TypeError")
/** `ValueError`. */
#define TR_EXC_VALUE TrErr_Builtin("ValueError")
/** `ZeroDivisionError`. */
#define TR_EXC_ZERO_DIVISION TrErr_Builtin("ZeroDivisionError")

/** As `TrErr_Set`, with a message formatted by `printf`'s rules. */
TR_PRINTF_ static inline void TrErr_Format(TrObject *exception_class, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *message = length < 0 ? NULL : (char *)malloc((size_t)length + 1);
    if (message) {
        va_start(arguments, format);
        vsnprintf(message, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    TrErr_Set(exception_class, message ? message : format);
    free(message);
}

static inline void tr_restore_with_field(TrObject *raised, const char *name, TrObject *value) {
    if (raised)
        TrObject_SetAttr(raised, name, value);
    TrObject_Release(value);
    TrErr_Restore(raised);
}

/** Sets an attribute of the exception that is raised, if any, and takes over `value`. The exception is put aside while
 * `value` is evaluated, so that can make an object: `TrErr_SetField("code", TrObject_FromInt(code));`. */
#define TrErr_SetField(name, value)                    \
    do {                                               \
        TrObject *tr_raised = TrErr_Take();            \
        tr_restore_with_field(tr_raised, name, value); \
    } while (0)

/** As `TrObject_FromText`, for text that ends at a NUL. NULL fails. */
static inline TrObject *TrObject_FromString(const char *text) {
    return TrObject_FromText(text, text ? strlen(text) : 1);
}

#endif
