/* Callbacks for the differential test, which defines each type with CPython's own means and again by registration. */
#include <Python.h>
#include <structmember.h>
#include <typereg_python.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

typedef struct {
    PyObject_HEAD
    PyObject *next, *old, *dict, *weaklist;
    vectorcallfunc call;
    char flag, letter, byte, inplace[4];
    unsigned char ubyte;
    short s;
    unsigned short us;
    int i;
    unsigned ui;
    long l;
    unsigned long ul;
    long long ll;
    unsigned long long ull;
    Py_ssize_t size;
    float f;
    double d;
    const char *text;
} Node;

typedef struct {
    PyObject_VAR_HEAD
    int items[1];
} Row;

typedef struct {
    PyListObject list;
    int i;
} Counted;

/* The names of the callbacks that ran and could not say so in a result. */
static PyObject *trace;

static int note(const char *name) {
    PyObject *text = PyUnicode_FromString(name);
    PyList_Append(trace, text);
    Py_DECREF(text);
    return 0;
}

#define NAME PyUnicode_FromString(__func__)
#define OBJECT(name, ...) static PyObject *name(PyObject *self, ##__VA_ARGS__) { return NAME; }
#define STATUS(name, ...) static int name(PyObject *self, ##__VA_ARGS__) { return note(#name); }
#define NUMBER(name, type, value) static type name(PyObject *self) { return note(#name) + value; }
#define VALUE(name, value) static PyObject *name(PyObject *self) { note(#name); return value; }
#define NOTHING(name, ...) static void name(PyObject *self, ##__VA_ARGS__) { note(#name); }

static PyObject *tp_alloc(PyTypeObject *type, Py_ssize_t count) {
    return note(__func__), PyType_GenericAlloc(type, count);
}
static PyObject *tp_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    return note(__func__), type->tp_alloc(type, 0);
}
static void tp_free(void *self) { note(__func__), PyObject_GC_Del(self); }
static int tp_is_gc(PyObject *self) { return 1; }
static int tp_traverse(PyObject *self, visitproc visit, void *arg) { return 0; }
static int tp_clear(PyObject *self) { return 0; }
static PyObject *tp_getattro(PyObject *self, PyObject *name) {
    return note(__func__), PyObject_GenericGetAttr(self, name);
}
static PyObject *tp_iternext(PyObject *self) { return note(__func__), NULL; }
static PySendResult am_send(PyObject *self, PyObject *value, PyObject **result) { return *result = NAME, PYGEN_RETURN; }
static int bf_getbuffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, "abc", 3, 1, flags);
}

static PyObject *tp_vectorcall(PyObject *type, PyObject *const *args, size_t count, PyObject *names) {
    return note(__func__), tp_new((PyTypeObject *)type, NULL, NULL);
}

static void tp_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    if (PyObject_CallFinalizerFromDealloc(self) < 0)
        return;
    PyObject_GC_UnTrack(self);
    note(__func__);
    type->tp_free(self);
}

static void heap_tp_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    tp_dealloc(self);
    Py_DECREF(type);
}

static PyObject *instance_call(PyObject *self, PyObject *const *args, size_t count, PyObject *names) {
    return PyLong_FromSsize_t(PyVectorcall_NARGS(count));
}

static PyObject *Node_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    Node *self = (Node *)type->tp_alloc(type, 0);
    if (self != NULL)
        self->call = instance_call, self->text = "text", self->inplace[0] = 'x';
    return (PyObject *)self;
}

static int Node_traverse(Node *self, visitproc visit, void *arg) {
    Py_VISIT(self->next);
    Py_VISIT(self->old);
    Py_VISIT(self->dict);
    return 0;
}

static int heap_Node_traverse(Node *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    return Node_traverse(self, visit, arg);
}

static int Node_clear(Node *self) {
    Py_CLEAR(self->next);
    Py_CLEAR(self->old);
    Py_CLEAR(self->dict);
    return 0;
}

/* The trashcan works only if the type's tp_dealloc is this very function. */
#define NODE_DEALLOC(name, last_step)                \
    static void name(Node *self) {                   \
        PyTypeObject *type = Py_TYPE(self);          \
        PyObject_GC_UnTrack(self);                   \
        Py_TRASHCAN_BEGIN(self, name)                \
        if (self->weaklist != NULL)                  \
            PyObject_ClearWeakRefs((PyObject *)self); \
        Node_clear(self);                            \
        type->tp_free(self);                         \
        last_step;                                   \
        Py_TRASHCAN_END                              \
    }
NODE_DEALLOC(Node_dealloc, (void)0)
NODE_DEALLOC(heap_Node_dealloc, Py_DECREF(type))

static void Chained_dealloc(Node *self) { note(__func__), Node_dealloc(self); }
static void heap_Chained_dealloc(Node *self) { note(__func__), heap_Node_dealloc(self); }

static PyObject *Row_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) { return type->tp_alloc(type, 5); }
static Py_ssize_t Row_length(PyObject *self) { return Py_SIZE(self); }

static PyObject *reduce(PyObject *self, PyObject *unused) { return Py_BuildValue("O()", Py_TYPE(self)); }
static PyObject *receiver(PyObject *self, PyObject *unused) { return Py_NewRef(self ? self : Py_None); }
static PyObject *echo(PyObject *self, PyObject *argument) { return Py_NewRef(argument); }
static PyObject *keywords(PyObject *self, PyObject *args, PyObject *kwargs) {
    return Py_BuildValue("OO", args, kwargs ? kwargs : Py_None);
}
static PyObject *fast(PyObject *self, PyObject *const *args, Py_ssize_t count) { return PyLong_FromSsize_t(count); }
static PyObject *fast_keywords(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    return Py_BuildValue("nO", count, names ? names : Py_None);
}
static PyObject *defining(PyObject *self, PyTypeObject *type, PyObject *const *args, size_t count, PyObject *names) {
    PyObject *module = PyType_GetModule(type);
    return module ? Py_BuildValue("OOi", type, module, PyType_GetModuleState(type) == PyModule_GetState(module)) : NULL;
}
static PyObject *get(PyObject *self, void *closure) { return PyUnicode_FromString(closure); }
static int set(PyObject *self, PyObject *value, void *closure) { return note(closure); }

#define METHOD(name, function, flags, doc) {name, (PyCFunction)(void (*)(void))function, flags, doc}
static PyMethodDef methods[] = {
    METHOD("noargs", receiver, METH_NOARGS, "noargs($self, /)\n--\n\nWith a signature."),
    METHOD("one", echo, METH_O, "Grüße."),
    METHOD("varargs", echo, METH_VARARGS, NULL),
    METHOD("keywords", keywords, METH_VARARGS | METH_KEYWORDS, ""),
    METHOD("fast", fast, METH_FASTCALL, NULL),
    METHOD("fast_keywords", fast_keywords, METH_FASTCALL | METH_KEYWORDS, NULL),
    METHOD("defining", defining, METH_METHOD | METH_FASTCALL | METH_KEYWORDS, NULL),
    METHOD("of_class", receiver, METH_NOARGS | METH_CLASS, NULL),
    METHOD("of_none", receiver, METH_NOARGS | METH_STATIC, NULL),
    METHOD("__contains__", echo, METH_O | METH_COEXIST, NULL),
    METHOD("__len__", receiver, METH_NOARGS, "Hidden by the slot, where there is one."),
    {0},
};
static PyMethodDef reducing[] = {METHOD("__reduce__", reduce, METH_NOARGS, NULL), {0}};
static PyGetSetDef getsets[] = {
    {"both", get, set, "Both.", "both"},
    {"only_get", get, NULL, NULL, "only_get"},
    {"only_set", NULL, set, NULL, "only_set"},
    {0},
};

#define MEMBER(name, kind) {#name, kind, offsetof(Node, name), 0, #kind}
#define NODE_MEMBERS                                                                                              \
    MEMBER(next, T_OBJECT_EX), MEMBER(old, T_OBJECT), MEMBER(flag, T_BOOL), MEMBER(letter, T_CHAR),                \
    MEMBER(byte, T_BYTE), MEMBER(inplace, T_STRING_INPLACE), MEMBER(ubyte, T_UBYTE), MEMBER(s, T_SHORT),           \
    MEMBER(us, T_USHORT), MEMBER(i, T_INT), MEMBER(ui, T_UINT), MEMBER(l, T_LONG), MEMBER(ul, T_ULONG),            \
    MEMBER(ll, T_LONGLONG), MEMBER(ull, T_ULONGLONG), MEMBER(size, T_PYSSIZET), MEMBER(f, T_FLOAT),                \
    MEMBER(d, T_DOUBLE), MEMBER(text, T_STRING), {"none", T_NONE, 0, READONLY, NULL},                              \
    {"fixed", T_INT, offsetof(Node, i), READONLY, NULL}
static PyMemberDef members[] = {NODE_MEMBERS, {0}};
static PyMemberDef heap_members[] = {
    NODE_MEMBERS,
    {"__weaklistoffset__", T_PYSSIZET, offsetof(Node, weaklist), READONLY, NULL},
    {"__dictoffset__", T_PYSSIZET, offsetof(Node, dict), READONLY, NULL},
    {"__vectorcalloffset__", T_PYSSIZET, offsetof(Node, call), READONLY, NULL},
    {0},
};
static PyMemberDef counted[] = {{"i", T_INT, offsetof(Counted, i), 0, NULL}, {0}};

/* Registers a table's rows one by one, for comparison with the table. */
static void register_singly(PyTypeObject *type) {
    for (PyMethodDef *it = methods; it->ml_name; it++)
        PyType_RegisterMethod(type, it->ml_name, it->ml_meth, it->ml_flags, it->ml_doc);
    for (PyMemberDef *it = members; it->name; it++)
        PyType_RegisterMember(type, it->name, it->type, it->offset, it->flags, it->doc);
    for (PyGetSetDef *it = getsets; it->name; it++)
        PyType_RegisterGetSet(type, it->name, it->get, it->set, it->doc, it->closure);
}
