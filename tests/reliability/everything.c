/* Every way in which a module can come to hold its own types. If FAILURE is in the environment, the import fails. */
#include "../support/common.h"

typedef struct { double x, y; } Point;
typedef struct { TrObject *next; TrObject *origin; } Link;
typedef struct { int64_t count; } Counted;
typedef struct { TrObject *tag; } Tagged;
typedef struct { int64_t size; } Sized;
typedef struct { int64_t code; } Fault;
typedef struct { int64_t limit; } Stack;
typedef struct { char *memory; } Resource;
typedef enum { LEFT, RIGHT } Side;

TR_FUNCTION(double, norm, const Point *point) { return point->x + point->y; }
TR_FUNCTION(TrObject *, same, TrObject *it) { return TrObject_Retain(it); }
TR_FUNCTION(float _Complex, turn, double _Complex z, double _Complex *same) { return (float _Complex)-(*same = z); }
TR_FUNCTION(Side, flip, Side side) { return !side; }
TR_FUNCTION(int64_t, sized_len, const Sized *self) { return self->size; }
TR_FUNCTION(void, resource_init, Resource *self) { self->memory = malloc(1000); }
TR_FUNCTION(void, resource_del, Resource *self) { free(self->memory), TrObject_Release(TrObject_NewList()); }

/* Each of these takes as much memory as its caller likes. */
TR_FUNCTION(int64_t, count_all, TrObject *items) { return TrObject_Length(items); }
TR_FUNCTION(void, scratch, TrCall *call, int64_t times, int64_t size) {
    while (times-- > 0 && TrCall_Alloc(call, (size_t)size)) {}
}
TR_FUNCTION(void, points, TrCall *call, int64_t times) {
    while (times-- > 0 && TR_NEW(call, Point)) {}
}
TR_FUNCTION(void, complain, const char *message) { TrErr_Set(TR_EXC_VALUE, message); }
TR_FUNCTION(void, complain_with_field, TrCall *call, const char *message) {
    TrErr_Set(TrCall_Lookup(call, "Coded"), message);
    TrErr_SetField("code", TrObject_FromInt(1000));
}
TR_FUNCTION(void, fail_twice, TrCall *call, const char *message) {
    TrCall_ReleaseGil(call);
    TrErr_CheckSignals();
    TrCall_Fail(call, TR_EXC_VALUE, message);
    TrCall_Fail(call, TR_EXC_TYPE, message);
    TrErr_Set(TR_EXC_VALUE, message);
}
TR_FUNCTION(TrObject *, examine, TrObject *value) {
    TrBytes bytes;
    TrObject_Release(TrObject_HoldBuffer(value, &bytes));
    bool is_other = TrObject_Classify(value) == TR_IS_OTHER && TrObject_IsInstance(value, TR_EXC_VALUE) == 0;
    return TrObject_CallMethod(value, "count", &value, is_other, NULL);
}

static TrObject *instance(TrType *type) { return TrObject_Call(TrType_Object(type), NULL, 0, NULL); }

static void register_constants(TrModule *module, TrType *point) {
    TrModule_RegisterConstant(module, "ALONE", instance(point));
    TrType_RegisterConstant(point, "ALONE", instance(point));

    TrObject *shared = instance(point);
    TrModule_RegisterConstant(module, "ORIGIN", TrObject_Retain(shared));
    TrModule_RegisterConstant(module, "ZERO", TrObject_Retain(shared));
    TrType_RegisterConstant(point, "ORIGIN", TrObject_Retain(shared));

    TrObject *corners[] = {instance(point), shared}, *list = TrObject_NewList(), *by_name = TrObject_NewDict();
    TrModule_RegisterConstant(module, "CORNERS", TrObject_NewTuple(corners, 2));
    TrObject_Append(list, instance(point));
    TrObject *key = TrObject_FromString("points");
    TrObject_SetItem(by_name, key, list);
    TrObject_Release(key);
    TrObject_Release(list);
    TrType_RegisterConstant(point, "BY_NAME", by_name);
}

static int setup(TrModule *module) {
    register_listener(module);
    TrModule_RegisterCleanup(module, free, malloc(1000));
    static const TrEnumItem sides[] = {{"LEFT", LEFT}, {"RIGHT", RIGHT}};
    TrModule_RegisterEnum(module, "Side", "Side", sides, 2, 0, NULL);
    TrModule_RegisterException(module, "Error", "ValueError", NULL);
    TrModule_RegisterException(module, "Coded(code: int | None)", "Error", NULL);

    TrType *CLASS(Point, 0, DATA | TR_DERIVE_HASH);
    MEMBER(Point, x, " = 0.0", TR_READONLY);
    MEMBER(Point, y, " = 0.0", TR_READONLY);
    TrType *point = READY();
    register_constants(module, point);

    CLASS(Link, TR_TYPE_DICT | TR_TYPE_WEAKREF, DATA);
    MEMBER(Link, next, ": Link | None = None", 0);
    MEMBER(Link, origin, " = Point()", 0);
    TrType *link = READY();
    TrType_RegisterConstant(link, "END", instance(link));

    CLASS(Counted, TR_TYPE_MIXIN, DATA);
    MEMBER(Counted, count, " = 0", 0);
    TrType *counted = READY();
    CLASS(Tagged, TR_TYPE_MIXIN, DATA);
    MEMBER(Tagged, tag, " = ORIGIN", 0);
    TrType *tagged = READY();
    EMPTY(Both, 0, 0);
    BASE(counted);
    BASE(tagged);
    TrModule_RegisterConstant(module, "BOTH", instance(READY()));

    CLASS(Sized, 0, DATA);
    PYTHON_BASE("collections.abc.Sized");
    MEMBER(Sized, size, " = 0", 0);
    METHOD("__len__", sized_len, 0);
    TrModule_RegisterConstant(module, "EMPTY", instance(READY()));

    CLASS(Fault, 0, TR_DERIVE_INIT | TR_DERIVE_PICKLE);
    PYTHON_BASE("Error");
    MEMBER(Fault, code, " = 0", 0);
    READY();

    CLASS(Stack, 0, DATA);
    PYTHON_BASE("list");
    MEMBER(Stack, limit, " = 0", 0);
    READY();

    CLASS(Resource, 0, TR_DERIVE_CLOSE);
    METHOD("__init__", resource_init, 0);
    METHOD("__del__", resource_del, 0);
    TrModule_RegisterConstant(module, "RESOURCE", instance(READY()));

    TrModule_RegisterFunction(module, "norm(point=Point(1, 2))", TR_DEF(norm), 0, NULL);
    TrModule_RegisterFunction(module, "norm_of_origin(point=ORIGIN)", TR_DEF(norm), 0, NULL);
    TrModule_RegisterFunction(module, "same(it=(Point(), Side.LEFT))", TR_DEF(same), 0, NULL);
    TrModule_RegisterFunction(module, "flip(side: Side = Side.LEFT)", TR_DEF(flip), 0, NULL);
    TrModule_RegisterFunction(module, "turn(z) -> tuple[complex, complex]", TR_DEF(turn), 0, NULL);
    TrModule_RegisterFunction(module, "either", TR_DEF(norm), 0, NULL);
    TrModule_RegisterFunction(module, "either", TR_DEF(flip), 0, NULL);
    TrModule_RegisterFunction(module, "count_all(*items: int)", TR_DEF(count_all), 0, NULL);
    TrModule_RegisterFunction(module, "scratch", TR_DEF(scratch), 0, NULL);
    TrModule_RegisterFunction(module, "points", TR_DEF(points), 0, NULL);
    TrModule_RegisterFunction(module, "complain", TR_DEF(complain), 0, NULL);
    TrModule_RegisterFunction(module, "complain_with_field", TR_DEF(complain_with_field), 0, NULL);
    TrModule_RegisterFunction(module, "fail_twice", TR_DEF(fail_twice), 0, NULL);
    TrModule_RegisterFunction(module, "examine(value: Buffer)", TR_DEF(examine), 0, NULL);

    const char *failure = getenv("FAILURE");
    if (!failure)
        return 0;
    if (strcmp(failure, "raised") == 0)
        TrErr_Set(TR_EXC_TYPE, "setup gave up");
    if (strcmp(failure, "mistake") == 0)
        TrModule_RegisterConstant(module, "ORIGIN", instance(point));
    if (strcmp(failure, "unresolved") == 0)
        TrModule_RegisterFunction(module, "late(it: Missing)", TR_DEF(same), 0, NULL);
    if (strcmp(failure, "abandoned") == 0 || strcmp(failure, "ready") == 0) {
        EMPTY(Late, 0, 0);
        BASE(point);
        BASE(link);
        TrType_RegisterConstant(type, "ORIGIN", instance(point));
    }
    return strcmp(failure, "ready") == 0 ? TrType_Ready(&type) : 0;
}

TR_MODULE(everything, setup, TR_MODULE_THREAD_SAFE)
