#include <typereg.h>

typedef struct {
    int64_t *counts;
    size_t size;
} Tally;

TR_FUNCTION(void, tally_init, Tally *self, size_t size) {
    self->size = size;
    if (!(self->counts = calloc(size, sizeof *self->counts)))
        TrErr_Set(TR_EXC_MEMORY, NULL);
}

TR_FUNCTION(void, tally_del, Tally *self) { free(self->counts); }
TR_FUNCTION(int64_t, tally_get, const Tally *self, size_t index) { return index < self->size ? self->counts[index] : -1; }
TR_FUNCTION(int64_t, tally_first, const Tally *self) { return self->counts[0]; }
TR_FUNCTION(void, tally_set_first, Tally *self, int64_t count) { self->counts[0] = count; }
TR_FUNCTION(void, tally_add, Tally *self, int64_t count) { self->counts[0] += count; }
TR_FUNCTION(size_t, tally_len, const Tally *self) { return self->size; }
TR_FUNCTION(bool, tally_same, const Tally *self, const Tally *other) { return self->size == other->size; }
TR_FUNCTION(int64_t, tally_hash, const Tally *self) { return (int64_t)self->size; }
TR_FUNCTION(bool, tally_contains, const Tally *self, int64_t count) { return self->counts[0] == count; }
TR_FUNCTION(size_t, tally_bytes, size_t size) { return size * sizeof(int64_t); }
TR_FUNCTION(int64_t, first_of, const Tally *tally, const Tally *other) { return tally->counts[0] + other->counts[0]; }

TR_FUNCTION(Tally, tally_blank, const Tally *self) { return (Tally){calloc(self->size, sizeof(int64_t)), self->size}; }

TR_FUNCTION(void, tally_set, Tally *self, size_t index, int64_t count) {
    if (index < self->size)
        self->counts[index] = count;
}

static int register_tally(TrModule *module) {
    TrType *type = TrType_Setup(module, "Tally", TR_STRUCT(Tally));
    TrType_RegisterMember(type, "size", TR_FIELD(Tally, size), TR_READONLY, NULL);
    TrType_RegisterProperty(type, "head", TR_DEF(tally_first), TR_DEF(tally_set_first), NULL);
    TrType_RegisterMethod(type, "__init__", TR_DEF(tally_init), 0, NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(tally_del), 0, NULL);
    TrType_RegisterMethod(type, "get", TR_DEF(tally_get), 0, NULL);
    TrType_RegisterMethod(type, "blank", TR_DEF(tally_blank), 0, NULL);
    TrType_RegisterMethod(type, "bytes_for", TR_DEF(tally_bytes), TR_STATIC_METHOD, NULL);
    TrType_RegisterMethod(type, "__call__", TR_DEF(tally_get), 0, NULL);
    TrType_RegisterMethod(type, "__getitem__", TR_DEF(tally_get), 0, NULL);
    TrType_RegisterMethod(type, "__setitem__", TR_DEF(tally_set), 0, NULL);
    TrType_RegisterMethod(type, "__iadd__", TR_DEF(tally_add), 0, NULL);
    TrType_RegisterMethod(type, "__len__", TR_DEF(tally_len), 0, NULL);
    TrType_RegisterMethod(type, "__eq__", TR_DEF(tally_same), 0, NULL);
    TrType_RegisterMethod(type, "__hash__", TR_DEF(tally_hash), 0, NULL);
    TrType_RegisterMethod(type, "__contains__", TR_DEF(tally_contains), 0, NULL);
    return TrType_Ready(&type);
}

typedef struct {
    double x, y;
} Point;

TR_FUNCTION(Point, point_scale, const Point *self, double by) { return (Point){self->x * by, self->y * by}; }
TR_FUNCTION(Point, point_negate, const Point *self) { return (Point){-self->x, -self->y}; }
TR_FUNCTION(bool, point_bool, const Point *self) { return self->x || self->y; }
TR_FUNCTION(Point, polar, double x, double y, double radius) { return (Point){x * radius, y * radius}; }

static int register_point(TrModule *module) {
    TrType *type = TrType_Setup(module, "Point", TR_STRUCT(Point));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(type, "x", TR_FIELD(Point, x), 0, NULL);
    TrType_RegisterMember(type, "y", TR_FIELD(Point, y), 0, NULL);
    TrType_RegisterMethod(type, "__mul__", TR_DEF(point_scale), 0, NULL);
    TrType_RegisterMethod(type, "__rmul__", TR_DEF(point_scale), 0, NULL);
    TrType_RegisterMethod(type, "__neg__", TR_DEF(point_negate), 0, NULL);
    TrType_RegisterMethod(type, "__bool__", TR_DEF(point_bool), 0, NULL);
    return TrType_Ready(&type);
}

typedef struct {
    int64_t ticket;
} State;

TR_FUNCTION(int64_t, swap_ticket, TrCall *call, int64_t ticket) {
    State *state = TR_STATE(call, State);
    int64_t old = state->ticket;
    state->ticket = ticket;
    return old;
}

TR_FUNCTION(int64_t, split, int64_t value, int64_t *low) { return *low = value % 16, value / 16; }
TR_FUNCTION(size_t, measure, const char *text) { return text ? strlen(text) : 0; }

TR_FUNCTION(TrObject *, numbers, int64_t count) {
    TrObject *list = TrObject_NewList();
    for (int64_t number = 0; number < count; number++)
        TrObject_Append(list, TrObject_FromInt(number));
    return list;
}

static int setup(TrModule *module) {
    TrModule_RegisterState(module, TR_STRUCT(State));
    if (register_tally(module) < 0 || register_point(module) < 0)
        return -1;
    TrModule_RegisterFunction(module, "first_of", TR_DEF(first_of), 0, NULL);
    TrModule_RegisterFunction(module, "polar", TR_DEF(polar), 0, NULL);
    TrModule_RegisterFunction(module, "swap_ticket", TR_DEF(swap_ticket), 0, NULL);
    TrModule_RegisterFunction(module, "split(value) -> tuple[int, int]", TR_DEF(split), 0, NULL);
    TrModule_RegisterFunction(module, "measure(text: str | None)", TR_DEF(measure), 0, NULL);
    return TrModule_RegisterFunction(module, "numbers", TR_DEF(numbers), 0, NULL);
}

TR_MODULE(typereg_classes, setup, TR_MODULE_THREAD_SAFE)
