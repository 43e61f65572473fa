/* What the programs share: starting Python, and checks that report where they failed. */
#include <Python.h>
#include <structmember.h>
#include <typereg_python.h>

static int failures;

static inline void check(int holds, const char *what, const char *file, int line) {
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    if (PyErr_Occurred())
        PyErr_Print();
    failures++;
}

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define CHECK_PYTHON(code) CHECK(PyRun_SimpleString(code) == 0)

/* Takes the exception that is set, and says whether it is a TypeError whose message holds the text. */
static inline int raised(const char *text) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyObject *message = type == PyExc_TypeError ? PyObject_Str(value) : NULL;
    int matches = message != NULL && strstr(PyUnicode_AsUTF8(message), text) != NULL;
    Py_XDECREF(message);
    PyErr_Restore(type, value, traceback);
    if (matches)
        PyErr_Clear();
    return matches;
}

/* Returns __main__. `program` is the Python whose standard library to use. */
static inline PyObject *start(const char *program) {
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    PyStatus status = PyConfig_SetBytesString(&config, &config.program_name, program);
    if (!PyStatus_Exception(status))
        status = Py_InitializeFromConfig(&config);
    PyConfig_Clear(&config);
    if (PyStatus_Exception(status))
        Py_ExitStatusException(status);
    return PyImport_AddModule("__main__");
}

static inline int finish(void) {
    CHECK(!PyErr_Occurred());
    CHECK(Py_FinalizeEx() == 0);
    return failures;
}
