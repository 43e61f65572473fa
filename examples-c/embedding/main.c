/* A program that embeds Python, with the sample's module built in. */
#include <Python.h>

PyObject *PyInit_tally(void);

int main(void) {
    if (PyImport_AppendInittab("tally", PyInit_tally) < 0)
        return 1;
    Py_Initialize();
    int status = PyRun_SimpleString("from tally import Counter\n"
                                    "print(Counter(40).add(2))\n");
    return Py_FinalizeEx() < 0 || status < 0;
}
