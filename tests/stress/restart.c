/* `restart PYTHON CODE` runs the code three times, each time in a Python that is initialized anew. */
#include <Python.h>

int main(int count, char **arguments) {
    for (int round = 0; round < 3 && count == 3; round++) {
        PyConfig config;
        PyConfig_InitPythonConfig(&config);
        PyConfig_SetBytesString(&config, &config.executable, arguments[1]);
        if (PyStatus_Exception(Py_InitializeFromConfig(&config)))
            return 1;
        PyConfig_Clear(&config);
        if (PyRun_SimpleString(arguments[2]) < 0 || Py_FinalizeEx() < 0)
            return 1;
    }
    return 0;
}
