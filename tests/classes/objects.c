/* Members, resources, buffers and subclassing. */
#include "../support/common.h"

typedef struct {
    int8_t small;
    uint64_t large;
    float single;
    bool flag;
    char code[4];
    TrObject *names, *secret;
    const char *note;
} Kinds;

TR_FUNCTION(double, kinds_twice, const Kinds *self) { return self->single * 2; }
TR_FUNCTION(void, kinds_set_twice, Kinds *self, double value) { self->single = (float)(value / 2); }
TR_FUNCTION(TrObject *, kinds_swap, Kinds *self, TrObject *secret) {
    TrObject *old = TrObject_Retain(self->secret);
    TrObject_Store(&self->secret, secret);
    self->note = "swapped";
    return old;
}
TR_FUNCTION(TrObject *, same, TrObject *it) { return TrObject_Retain(it); }
TR_FUNCTION(void, mark_subclass, TrCall *call, TrObject *cls) {
    TrObject_SetAttr(cls, "marked", TR_NONE);
    TrObject_Release(TrCall_Next(call, NULL, 0, NULL));
}

typedef struct { TrObject *next; } Link;
typedef struct { TrObject *name; int64_t rank; } Key;
typedef struct { int64_t number; } Open;
typedef struct { _Alignas(256) double wide; } Aligned;
typedef struct { int64_t number; } Token;

TR_FUNCTION(int64_t, key_rank_of, const Key *key) { return key->rank; }
TR_FUNCTION(size_t, aligned_offset, const Aligned *self) { return (uintptr_t)self % 256; }
TR_FUNCTION(Aligned, aligned_neg, const Aligned *self) { return (Aligned){-self->wide}; }
TR_FUNCTION(Token, new_token, int64_t number) { return (Token){number}; }

/* Owns memory, which it exports, and a reference that is no member. */
typedef struct { int64_t size; TrObject *label, *hidden; uint8_t *bytes; } Handle;

TR_FUNCTION(void, handle_init, TrCall *call, Handle *self, int64_t size, TrObject *hidden) {
    self->bytes = calloc(64, 1);
    self->size = size;
    self->hidden = TrObject_Retain(hidden);
    tell(call, "+Handle");
    if (size < 0)
        TrErr_Set(TR_EXC_VALUE, "negative");
}
TR_FUNCTION(void, handle_del, TrCall *call, Handle *self) {
    tell(call, "-Handle");
    free(self->bytes);
    TrObject_Release(self->hidden);
}
TR_FUNCTION(void, handle_traverse, TrCall *call, const Handle *self) { TrCall_Visit(call, self->hidden); }
TR_FUNCTION(int64_t, handle_use, TrCall *call, Handle *self, int64_t index) {
    tell(call, "use");
    return ++self->bytes[index];
}
TR_FUNCTION(void, handle_resize, Handle *self, int64_t size) { self->size = size; }
TR_FUNCTION(void, handle_buffer, Handle *self, TrView *view) {
    *view = (TrView){.data = self->bytes, .item_size = 1, .dimensions = 1, .shape = {(size_t)self->size}};
}

typedef struct { int64_t depth; } Wrapper;

TR_FUNCTION(void, wrapper_init, TrCall *call, Wrapper *self, TrObject *size) {
    TrObject_Release(TrCall_Next(call, &size, 1, NULL));
    if (TrErr_Occurred())
        return;
    self->depth = 1;
    tell(call, "+Wrapper");
}
TR_FUNCTION(void, wrapper_del, TrCall *call, Wrapper *self) {
    const Handle *handle = self->depth ? TR_SELF_AS(call, Handle) : NULL;
    tell(call, handle && handle->bytes ? "-Wrapper" : "-Wrapper, alone");
}
TR_FUNCTION(int64_t, wrapper_work, TrCall *call, const Wrapper *self) {
    tell(call, "work");
    return self->depth;
}

/* Points into its base's memory, and has no destructor. */
typedef struct { const uint8_t *at; } Reader;

TR_FUNCTION(void, reader_init, TrCall *call, Reader *self) {
    TrObject_Release(TrCall_Next(call, NULL, 0, NULL));
    const Handle *handle = TR_SELF_AS(call, Handle);
    self->at = handle ? handle->bytes : NULL;
}
TR_FUNCTION(int64_t, reader_peek, const Reader *self) { return *self->at; }

/* Takes something after a derived __init__. */
typedef struct { int64_t number; bool holds; } Lease;

TR_FUNCTION(void, lease_take, TrCall *call, Lease *self) {
    self->holds = true;
    tell(call, "+Lease");
}
TR_FUNCTION(void, lease_del, TrCall *call, Lease *self) {
    if (self->holds)
        tell(call, "-Lease");
}

/* Exports its 2 by 3 cells transposed, and read-only. */
typedef struct { int32_t cells[6]; } Grid;

TR_FUNCTION(void, grid_buffer, Grid *self, TrView *view) {
    for (int i = 0; i < 6; i++)
        self->cells[i] = i;
    *view = (TrView){self->cells, "i", 4, 2, true, {3, 2}, {4, 12}};
}

/* Counts the calls that are inside it at once. */
typedef struct { int64_t inside, most; } Turnstile;

TR_FUNCTION(void, turnstile_pass, TrCall *call, Turnstile *self, Turnstile *other) {
    Turnstile *both[] = {self, other};
    for (int i = 0; i < (other && other != self ? 2 : 1); i++)
        if (++both[i]->inside > both[i]->most)
            both[i]->most = both[i]->inside;
    tell(call, "inside");
    for (int i = 0; i < (other && other != self ? 2 : 1); i++)
        both[i]->inside--;
}
TR_FUNCTION(void, turnstile_del, TrCall *call, Turnstile *self) { tell(call, self->inside ? "broken" : "-Turnstile"); }

typedef struct { int64_t count; } Base;
typedef struct { double weight; } Derived;

TR_FUNCTION(int64_t, base_bump, Base *self) { return ++self->count; }
TR_FUNCTION(void, base_set_total, Base *self, int64_t value) { self->count = value; }
TR_FUNCTION(void, derived_set_total, TrCall *call, TrObject *self, TrObject *value) {
    (void)self;
    TrObject_Release(TrCall_Next(call, &value, 1, NULL));
}
TR_FUNCTION(int64_t, derived_count, TrCall *call, TrObject *self) {
    const Base *base = TR_AS(call, self, Base);
    return base ? base->count : 0;
}
TR_FUNCTION(TrObject *, derived_total, TrCall *call, TrObject *self) {
    (void)self;
    TrObject *inherited = TrCall_Next(call, NULL, 0, NULL);
    return TrObject_NewTuple(&inherited, 1);
}

typedef struct { TrObject *tag; } List;
typedef struct { TrObject *tag; } Dict;
typedef struct { TrObject *tag; } Error;
typedef struct { TrObject *tag; } Real;
typedef struct { TrObject *tag; } Text;
typedef struct { int64_t number; } Unpicklable;
typedef struct { int64_t length; } Range;

TR_FUNCTION(const char *, list_add, const List *self, TrObject *other) { return self && other ? "added" : ""; }
TR_FUNCTION(int64_t, range_len, const Range *self) { return self->length; }
TR_FUNCTION(int64_t, range_item, const Range *self, int64_t index) {
    if (index < 0 || index >= self->length)
        TrErr_Set(TR_EXC_INDEX, "out of range");
    return index;
}
TR_FUNCTION(TrObject *, range_slice, const Range *self, TrObject *slice) {
    int64_t start = 0, step = 0, count = TrObject_AsSlice(slice, self->length, &start, &step);
    TrObject *items = TrObject_NewList();
    for (int64_t i = 0; i < count; i++)
        TrObject_Append(items, TrObject_FromInt(start + i * step));
    return items;
}

static void register_data(TrModule *module) {
    TrType *CLASS(Kinds, 0, TR_DERIVE_INIT | TR_DERIVE_REPR);
    TrType_RegisterMember(type, "small = -1", TR_FIELD(Kinds, small), 0, "A byte.");
    MEMBER(Kinds, large, " = 18446744073709551615", 0);
    MEMBER(Kinds, single, " = 0.5", 0);
    MEMBER(Kinds, flag, " = True", 0);
    MEMBER(Kinds, code, " = 'ab'", 0);
    MEMBER(Kinds, names, ": list | None = None", 0);
    MEMBER(Kinds, secret, "", TR_PRIVATE);
    MEMBER(Kinds, note, "", TR_READONLY);
    TrType_RegisterProperty(type, "twice", TR_DEF(kinds_twice), TR_DEF(kinds_set_twice), "Double.");
    TrType_RegisterProperty(type, "fixed: float", TR_DEF(kinds_twice), NULL, NULL);
    METHOD("swap", kinds_swap, 0);
    METHOD("which", same, TR_CLASS_METHOD);
    METHOD("echo", same, TR_STATIC_METHOD);
    TrType_RegisterConstant(type, "LIMIT", TrObject_FromInt(7));
    TrObject *helpers = TrObject_Import("class_helpers"), *named = TrObject_GetAttr(helpers, "Named");
    TrType_RegisterConstant(type, "named", TrObject_Call(named, NULL, 0, NULL));
    TrObject_Release(named);
    TrObject_Release(helpers);
    READY();
    TrType_RegisterConstant(type, "DEFAULT", TrObject_Call(TrType_Object(type), NULL, 0, NULL));

    CLASS(Link, 0, DATA | TR_DERIVE_HASH);
    MEMBER(Link, next, " = None", 0);
    READY();

    CLASS(Key, 0, DATA | TR_DERIVE_HASH);
    MEMBER(Key, name, ": str", TR_READONLY);
    MEMBER(Key, rank, " = 0", TR_READONLY);
    READY();
    TrModule_RegisterFunction(module, "rank_of", TR_DEF(key_rank_of), 0, NULL);

    CLASS(Open, TR_TYPE_DICT | TR_TYPE_WEAKREF, DATA);
    MEMBER(Open, number, " = 0", 0);
    READY();

    CLASS(Aligned, 0, DATA);
    MEMBER(Aligned, wide, " = 1.0", 0);
    METHOD("offset", aligned_offset, 0);
    METHOD("__neg__", aligned_neg, 0);
    READY();

    CLASS(Token, TR_TYPE_NO_NEW, 0);
    MEMBER(Token, number, "", TR_READONLY);
    READY();
    TrModule_RegisterFunction(module, "new_token", TR_DEF(new_token), 0, NULL);

    EMPTY(Final, TR_TYPE_FINAL, 0);
    READY();
}

static void register_resources(TrModule *module) {
    TrType *CLASS(Handle, TR_TYPE_WEAKREF, TR_DERIVE_REPR | TR_DERIVE_CLOSE);
    MEMBER(Handle, size, "", 0);
    MEMBER(Handle, label, " = 'none'", 0);
    METHOD("__init__(self, size=4, hidden=None)", handle_init, 0);
    METHOD("__del__", handle_del, 0);
    METHOD("__traverse__", handle_traverse, 0);
    METHOD("__buffer__", handle_buffer, 0);
    METHOD("use(self, index=0)", handle_use, 0);
    METHOD("resize", handle_resize, TR_RESIZES);
    TrType *handle = READY();
    TrModule_RegisterFunction(module, "use(handle, index=0)", TR_DEF(handle_use), 0, NULL);

    CLASS(Wrapper, 0, 0);
    BASE(handle);
    METHOD("__init__(self, size=4)", wrapper_init, 0);
    METHOD("__del__", wrapper_del, 0);
    METHOD("work", wrapper_work, 0);
    READY();

    CLASS(Reader, 0, 0);
    BASE(handle);
    METHOD("__init__", reader_init, 0);
    METHOD("peek", reader_peek, 0);
    READY();

    CLASS(Lease, 0, TR_DERIVE_INIT);
    MEMBER(Lease, number, " = 0", 0);
    METHOD("__post_init__", lease_take, 0);
    METHOD("__del__", lease_del, 0);
    READY();

    CLASS(Grid, 0, 0);
    METHOD("__buffer__", grid_buffer, 0);
    READY();

    CLASS(Turnstile, 0, TR_DERIVE_CLOSE);
    MEMBER(Turnstile, inside, "", TR_READONLY);
    MEMBER(Turnstile, most, "", TR_READONLY);
    METHOD("go(self, other: Turnstile | None = None)", turnstile_pass, TR_RELEASE_GIL);
    METHOD("__del__", turnstile_del, 0);
    READY();
}

static void register_subclasses(TrModule *module) {
    TrType *CLASS(Base, 0, DATA);
    MEMBER(Base, count, " = 0", 0);
    METHOD("bump", base_bump, 0);
    METHOD("__init_subclass__", mark_subclass, 0);
    TrType_RegisterProperty(type, "total", TR_DEF(base_bump), TR_DEF(base_set_total), NULL);
    TrType *base = READY();

    CLASS(Derived, 0, 0);
    BASE(base);
    MEMBER(Derived, weight, " = 0.0", 0);
    METHOD("base_count", derived_count, 0);
    TrType_RegisterProperty(type, "total", TR_DEF(derived_total), TR_DEF(derived_set_total), NULL);
    READY();

    CLASS(List, TR_TYPE_WEAKREF, TR_DERIVE_PICKLE);
    PYTHON_BASE("list");
    MEMBER(List, tag, " = None", 0);
    METHOD("__add__", list_add, 0);
    READY();

    CLASS(Dict, TR_TYPE_DICT, TR_DERIVE_PICKLE);
    PYTHON_BASE("dict");
    MEMBER(Dict, tag, " = None", 0);
    READY();

    CLASS(Error, 0, TR_DERIVE_INIT | TR_DERIVE_PICKLE);
    PYTHON_BASE("ValueError");
    MEMBER(Error, tag, " = None", 0);
    READY();

    CLASS(Real, 0, TR_DERIVE_PICKLE);
    PYTHON_BASE("float");
    MEMBER(Real, tag, " = None", 0);
    READY();

    CLASS(Text, 0, TR_DERIVE_PICKLE);
    PYTHON_BASE("str");
    MEMBER(Text, tag, " = None", 0);
    READY();

    CLASS(Unpicklable, 0, 0);
    PYTHON_BASE("list");
    MEMBER(Unpicklable, number, " = 0", 0);
    base = READY();

    EMPTY(Picklable, 0, TR_DERIVE_PICKLE);
    BASE(base);
    READY();

    EMPTY(Pair, 0, 0);
    PYTHON_BASE("tuple");
    METHOD("itself", same, 0);
    READY();

    EMPTY(Interface, 0, 0);
    METHOD("itself", same, 0);
    READY();

    CLASS(Range, 0, DATA);
    PYTHON_BASE("collections.abc.Sequence");
    MEMBER(Range, length, "", 0);
    METHOD("__len__", range_len, 0);
    METHOD("__getitem__", range_item, 0);
    METHOD("__getitem__(self, slice: slice) -> list[int]", range_slice, 0);
    READY();
}

static int setup(TrModule *module) {
    register_listener(module);
    register_data(module);
    register_resources(module);
    register_subclasses(module);
    return 0;
}

TR_MODULE(objects, setup, TR_MODULE_THREAD_SAFE)
