/* What a port leaves as it is: the instance struct, its functions and its tables. */
#include <Python.h>

/* The squares of the numbers below `length`. */
typedef struct {
    PyObject_HEAD
    int length;
} Squares;

static int Squares_init(PyObject *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"length", NULL};
    return PyArg_ParseTupleAndKeywords(args, kwargs, "i", names, &((Squares *)self)->length) ? 0 : -1;
}

static PyObject *Squares_item(PyObject *self, Py_ssize_t index) {
    if (index < 0 || index >= ((Squares *)self)->length)
        return PyErr_Format(PyExc_IndexError, "no square at %zd", index);
    return PyLong_FromLongLong((long long)index * index);
}

static PyObject *Squares_clear(PyObject *self, PyObject *Py_UNUSED(unused)) {
    ((Squares *)self)->length = 0;
    Py_RETURN_NONE;
}

static PyMethodDef Squares_methods[] = {{"clear", Squares_clear, METH_NOARGS, "Drop them all."}, {0}};
