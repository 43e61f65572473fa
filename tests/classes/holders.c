/* Handles that need their owner's memory until their destructors have run. */
#include <typereg.h>

typedef struct { int64_t id, holders; TrObject *log, *owner, *cached, *stored; } Handle;

static void say(Handle *self, TrObject *words) {
    TrObject_Release(TrObject_Call(self->log, &words, 1, NULL));
    TrObject_Release(words);
}

TR_FUNCTION(void, init, TrCall *call, Handle *self, int64_t id, TrObject *log, Handle *owner) {
    self->id = id;
    TrObject_Store(&self->log, log);
    if (owner)
        owner->holders++, TrObject_Store(&self->owner, TrCall_Object(call, owner));
}
TR_FUNCTION(void, destroy, TrCall *call, Handle *self) {
    Handle *owner = self->owner == TR_NONE ? NULL : TR_AS(call, self->owner, Handle);
    if (owner)
        owner->holders--;
    say(self, self->holders ? TrObject_FromString("too early") : TrObject_FromInt(self->id));
    TrObject_Store(&self->owner, TR_NONE);
}
TR_FUNCTION(Handle, child, TrCall *call, Handle *self, int64_t id, TrObject *first) {
    if (first != TR_NONE)
        TrObject_Release(TrObject_Call(first, NULL, 0, NULL));
    self->holders++;
    return (Handle){.id = id, .log = TrObject_Retain(self->log), .owner = TrObject_Retain(TrCall_Self(call))};
}
TR_FUNCTION(void, cache, TrCall *call, Handle *self, Handle *other) {
    TrObject_Store(&self->cached, TrCall_Object(call, other));
}
TR_FUNCTION(void, run, Handle *self, TrObject *callback) {
    (void)self, TrObject_Release(TrObject_Call(callback, NULL, 0, NULL));
}
TR_FUNCTION(void, buffer, Handle *self, TrView *view) {
    *view = (TrView){.data = &self->id, .item_size = 1, .dimensions = 1, .shape = {8}};
}

#define METHOD(signature, function) TrType_RegisterMethod(type, signature, TR_DEF(function), 0, NULL)
#define MEMBER(field, flags) TrType_RegisterMember(type, #field, TR_FIELD(Handle, field), flags, NULL)

static int setup(TrModule *module) {
    TrType *type = TrType_Setup(module, "Handle", TR_STRUCT(Handle));
    TrType_Register(type, TR_TP_FLAGS, TR_TYPE_WEAKREF | FLAGS);
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    MEMBER(log, 0), MEMBER(owner, TR_READONLY), MEMBER(cached, TR_PRIVATE), MEMBER(stored, 0);
    METHOD("__init__(self, id, log, owner: Handle | None = None)", init), METHOD("__del__", destroy);
    METHOD("child(self, id, first=None)", child), METHOD("cache", cache), METHOD("run", run);
    METHOD("__buffer__", buffer);
    return TrType_Ready(&type);
}

TR_MODULE(holders, setup, TR_MODULE_THREAD_SAFE)
