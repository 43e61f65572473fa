/* The portable loader. It uses only CPython's stable functions and no object layout, so it suits every build. */
#include "loader.h"
#include "release.h"

#define PYTHON_FUNCTIONS(X)                                          \
    X(TrObject *, PyImport_ImportModule, (const char *))             \
    X(TrObject *, PyObject_GetAttrString, (TrObject *, const char *)) \
    X(void *, PyCapsule_GetPointer, (TrObject *, const char *))      \
    X(void, Py_DecRef, (TrObject *))                                 \
    X(int, PyErr_ExceptionMatches, (TrObject *))                     \
    X(TrObject *, PyErr_Format, (TrObject *, const char *, ...))     \
    X(void, PyErr_Fetch, (TrObject **, TrObject **, TrObject **))    \
    X(void, PyErr_Restore, (TrObject *, TrObject *, TrObject *))

#ifdef _WIN32
/* An import library would name one pythonXY.dll, so look in whichever the process has loaded. */
#include <windows.h>

#include <psapi.h>

#define DECLARE(result, name, parameters) static result(*name) parameters;
#define RESOLVE(result, name, parameters) name = (result(*) parameters)(TrEntry)GetProcAddress(python, #name);
PYTHON_FUNCTIONS(DECLARE)
static TrObject *PyExc_ImportError;

static BOOL CALLBACK resolve(INIT_ONCE *once, void *parameter, void **context) {
    (void)once, (void)parameter, (void)context;
    HMODULE modules[256]; /* In the order of loading, where Python comes before any extension. */
    DWORD size;
    if (!K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size))
        return FALSE;
    for (size_t i = 0; i < min(size, sizeof modules) / sizeof *modules; i++) {
        HMODULE python = modules[i];
        TrObject **error = (TrObject **)(uintptr_t)GetProcAddress(python, "PyExc_ImportError");
        if (error) {
            PyExc_ImportError = *error;
            PYTHON_FUNCTIONS(RESOLVE)
            return TRUE;
        }
    }
    return FALSE;
}

static bool find_python(void) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    return InitOnceExecuteOnce(&once, resolve, NULL, NULL);
}
#else
#define DECLARE(result, name, parameters) extern result name parameters;
PYTHON_FUNCTIONS(DECLARE)
extern TrObject *PyExc_ImportError;

static bool find_python(void) { return true; }
#endif

#ifdef __linux__
#include <stdlib.h>
/* A small extension may call nothing in the C library. The linker would then leave it out, and auditwheel refuses a
 * binary that names none. */
__attribute__((used)) static void (*const needs_libc)(void) = abort;
#endif

const TrEntry *_Atomic tr_loader_entries;

static void explain_missing(void) {
    if (!PyErr_ExceptionMatches(PyExc_ImportError))
        return;
    TrObject *type, *cause, *traceback;
    PyErr_Fetch(&type, &cause, &traceback);
    PyErr_Format(PyExc_ImportError, "this extension needs the package typereg: install typereg>=%s (%S)", TR_RELEASE,
                 cause);
    Py_DecRef(type);
    Py_DecRef(cause);
    Py_DecRef(traceback);
}

static const TrEntry *import_entries(void) {
    TrObject *module = PyImport_ImportModule(TR_TABLE_MODULE);
    if (!module) {
        explain_missing();
        return NULL;
    }
    TrObject *capsule = PyObject_GetAttrString(module, TR_TABLE_ATTRIBUTE);
    const TrTable *table = capsule ? PyCapsule_GetPointer(capsule, TR_TABLE_CAPSULE) : NULL;
    Py_DecRef(capsule);
    Py_DecRef(module);
    if (!table)
        return NULL;
    if (table->level >= TR_ABI_VERSION && table->count >= TR_ENTRY_COUNT)
        return table->entries;
    PyErr_Format(PyExc_ImportError,
                 "this extension needs typereg %s (ABI level %u), but %s (ABI level %u) is installed: upgrade typereg",
                 TR_RELEASE, (unsigned)TR_ABI_VERSION, table->release, (unsigned)table->level);
    return NULL;
}

const TrEntry *tr_loader_load(void) {
    if (!find_python())
        return NULL;
    /* Register calls go on after a failure. Importing needs no error set, and the first error is the one to keep. */
    TrObject *type, *earlier, *traceback;
    PyErr_Fetch(&type, &earlier, &traceback);
    const TrEntry *entries = import_entries();
    if (type)
        PyErr_Restore(type, earlier, traceback);
    if (entries)
        atomic_store_explicit(&tr_loader_entries, entries, memory_order_release);
    return entries;
}
