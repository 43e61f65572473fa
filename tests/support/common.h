/* Short ways to register, and a way for C to tell a test what it is doing. */
#include <typereg.h>

#include <stdlib.h>

typedef struct { TrObject *listener; } State;

TR_FUNCTION(void, listen_with, TrCall *call, TrObject *listener) {
    TrObject_Store(&TR_STATE(call, State)->listener, listener);
}

static inline void tell(TrCall *call, const char *event) {
    TrObject *listener = TrObject_Retain(TR_STATE(call, State)->listener), *text = TrObject_FromString(event);
    if (listener != TR_NONE)
        TrObject_Release(TrObject_Call(listener, &text, 1, NULL));
    TrObject_Release(text);
    TrObject_Release(listener);
}

static inline void register_listener(TrModule *module) {
    State *state = TrModule_RegisterState(module, TR_STRUCT(State));
    TrModule_RegisterStateObject(module, &state->listener);
    TrModule_RegisterFunction(module, "listen", TR_DEF(listen_with), 0, NULL);
}

static inline TrType *begin(TrType *type, uint32_t flags, uint32_t derives) {
    TrType_Register(type, TR_TP_FLAGS, flags);
    TrType_Register(type, TR_TP_DERIVE, derives);
    return type;
}

static inline TrType *ready(TrType *type) { return TrType_Ready(&type) < 0 ? NULL : type; }

/* Each of these works on the variable `type`. */
#define CLASS(name, flags, derives) type = begin(TrType_Setup(module, #name, TR_STRUCT(name)), flags, derives)
#define EMPTY(name, flags, derives) type = begin(TrType_Setup(module, #name, TR_NO_STRUCT), flags, derives)
#define BASE(base) TrType_RegisterBase(type, base)
#define PYTHON_BASE(name) TrType_RegisterPythonBase(type, name)
#define MEMBER(owner, field, rest, flags) TrType_RegisterMember(type, #field rest, TR_FIELD(owner, field), flags, NULL)
#define METHOD(signature, function, flags) TrType_RegisterMethod(type, signature, TR_DEF(function), flags, NULL)
#define READY() ready(type)

#define DATA (TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_EQ | TR_DERIVE_PICKLE)
