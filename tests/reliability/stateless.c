/* Plain classes whose instances the module keeps. With WITH_STATE set, it gets a state as its last step. */
#include <typereg.h>

typedef struct { double x, y; } Point, Weak;
typedef struct { TrObject *item; } Box, State;

TR_FUNCTION(Point, same, const Point *point) { return *point; }
TR_FUNCTION(void, keep, TrCall *call, TrObject *item) { TrObject_Store(&TR_STATE(call, State)->item, item); }
TR_FUNCTION(void, take, TrObject *items) { (void)items; }

static TrObject *make(TrType *type) { return TrObject_Call(TrType_Object(type), NULL, 0, NULL); }

static int setup(TrModule *module) {
    TrType *point = TrType_Setup(module, "Point", TR_STRUCT(Point));
    TrType_Register(point, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR);
    TrType_RegisterMember(point, "x = 0.0", TR_FIELD(Point, x), 0, NULL);
    TrType_RegisterMember(point, "y = 0.0", TR_FIELD(Point, y), 0, NULL);
    TrType *weak = TrType_Setup(module, "Weak", TR_STRUCT(Weak));
    TrType_Register(weak, TR_TP_FLAGS, TR_TYPE_WEAKREF);
    TrType *box = TrType_Setup(module, "Box", TR_STRUCT(Box));
    TrType_RegisterMember(box, "item", TR_FIELD(Box, item), 0, NULL);
    if (TrType_Ready(&point) < 0 || TrType_Ready(&weak) < 0 || TrType_Ready(&box) < 0)
        return -1;

    TrObject *origin = make(point), *list = TrObject_NewList();
    TrObject_Append(list, make(point));
    TrType_RegisterConstant(point, "ORIGIN", TrObject_Retain(origin));
    TrType_RegisterConstant(point, "NESTED", TrObject_NewTuple((TrObject *[]){list, TrObject_Retain(origin)}, 2));
    TrType_RegisterConstant(weak, "ONE", make(weak));
    TrType_RegisterConstant(box, "EMPTY", make(box));
    TrModule_RegisterConstant(module, "ORIGIN", origin);
    TrModule_RegisterConstant(module, "Shape", TrObject_Retain(TrType_Object(point)));
    TrModule_RegisterFunction(module, "same(point=Point(1, 2))", TR_DEF(same), 0, NULL);
    TrModule_RegisterFunction(module, "take(items: list[Shape])", TR_DEF(take), 0, NULL);
    State *state = getenv("WITH_STATE") ? TrModule_RegisterState(module, TR_STRUCT(State)) : NULL;
    if (state) {
        TrModule_RegisterStateObject(module, &state->item);
        TrModule_RegisterFunction(module, "keep", TR_DEF(keep), 0, NULL);
    }
    return 0;
}

TR_MODULE(stateless, setup, TR_MODULE_THREAD_SAFE)
