/* Calls that release the GIL through CPython's own API, and leave it to typereg to take it back. */
#include <Python.h>
#include <typereg.h>
#include <unistd.h>

static PyObject *call_released(PyObject *Py_UNUSED(module), PyObject *callback) {
    PyObject *result;
    Py_BEGIN_ALLOW_THREADS
    usleep(500); /* Long enough for another thread to take the GIL. */
    result = TrObject_Call(callback, NULL, 0, NULL);
    Py_END_ALLOW_THREADS
    return result;
}

TR_FUNCTION(TrObject *, typed, TrObject *callback) { return call_released(NULL, callback); }

TR_FUNCTION(TrObject *, holding, TrObject *callback) { return PyObject_CallNoArgs(callback); }

TR_FUNCTION(void, ensuring, TrObject *callback) {
    PyGILState_STATE before = PyGILState_Ensure();
    TrObject_Release(TrObject_Call(callback, NULL, 0, NULL));
    PyGILState_Release(before);
}

static PyObject *call_held(PyObject *Py_UNUSED(module), PyObject *callback) {
    return TrObject_Call(callback, NULL, 0, NULL);
}

/* CPython calls these two, so typereg does not see them begin. */
static PyMethodDef raw = {"raw", call_released, METH_O, NULL}, raw_held = {"raw_held", call_held, METH_O, NULL};

TR_FUNCTION(TrObject *, builtin, bool releases) { return PyCFunction_New(releases ? &raw : &raw_held, NULL); }

static int setup(TrModule *module) {
    TrModule_RegisterFunction(module, "typed", TR_DEF(typed), 0, NULL);
    TrModule_RegisterFunction(module, "holding", TR_DEF(holding), 0, NULL);
    TrModule_RegisterFunction(module, "ensuring", TR_DEF(ensuring), TR_RELEASE_GIL, NULL);
    return TrModule_RegisterFunction(module, "builtin", TR_DEF(builtin), 0, NULL);
}

TR_MODULE(by_hand, setup, TR_MODULE_THREAD_SAFE)
