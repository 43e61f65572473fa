/* Moves an extension to typereg without touching its functions: reads each static struct or PyType_Spec, and makes
 * the registration calls that an author would write. test_slot_ports.py defines the two lists of slots. */
#include <Python.h>
#include <typereg_python.h>

/* The test reads these names, to see that no type was missed. */
static inline PyTypeObject *port_setup(const char *name, Py_ssize_t size) {
    FILE *log = fopen(PORT_LOG, "a");
    fprintf(log, "%s\n", name);
    fclose(log);
    return PyType_Setup(name, size);
}

/* The base is left to the caller, who knows which builder stands for it. */
static inline PyTypeObject *port_struct(PyTypeObject *old) {
    PyTypeObject *type = port_setup(old->tp_name, old->tp_basicsize);
#define SLOT(id, holder, field) \
    if (holder != NULL)         \
        PyType_Register(type, id, holder->field);
    STRUCT_SLOTS
#undef SLOT
    return type;
}

static inline PyObject *port_spec(PyObject *module, PyType_Spec *spec, PyObject *bases) {
    PyTypeObject *type = port_setup(spec->name, spec->basicsize);
    PyType_Register(type, PY_TP_FLAGS, spec->flags | Py_TPFLAGS_HEAPTYPE);
    PyType_Register(type, PY_TP_ITEMSIZE, spec->itemsize);
    if (module != NULL)
        PyType_Register(type, PY_TP_MODULE, module);
    if (bases != NULL)
        PyType_Register(type, PY_TP_BASES, bases);
    for (PyType_Slot *slot = spec->slots; slot->slot != 0; slot++) {
#define SLOT(id, old) slot->slot == old ? id:
        PyType_Register(type, SPEC_SLOTS 0, slot->pfunc);
#undef SLOT
    }
    PyType_Ready(&type);
    return (PyObject *)type;
}

#define PyType_FromModuleAndSpec port_spec
#define PyType_FromSpecWithBases(spec, bases) port_spec(NULL, spec, bases)
#define PyType_FromSpec(spec) port_spec(NULL, spec, NULL)
