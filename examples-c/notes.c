/* Mixins that cooperate through TrCall_Next, derived behaviour across them, and an exception that carries data. */
#include <typereg.h>

typedef struct { TrObject *key; } Stored;
typedef struct { int64_t revision; } Versioned;
typedef struct { TrObject *owner; } Owned;
typedef struct { int64_t revision; } Stale;

/* The last in every line, so it calls no further. */
TR_FUNCTION(void, stored_save, const Stored *self, TrObject *store) {
    TrObject *empty = TrObject_NewDict();
    TrObject_SetItem(store, self->key, empty);
    TrObject_Release(empty);
}

static void save_field(TrCall *call, TrObject *store, const char *name, TrObject *value) {
    TrObject_Release(TrCall_Next(call, &store, 1, NULL));
    const Stored *stored = TR_SELF_AS(call, Stored);
    if (!stored)
        return;
    TrObject *record = TrObject_GetItem(store, stored->key), *field = TrObject_FromString(name);
    TrObject_SetItem(record, field, value);
    TrObject_Release(field);
    TrObject_Release(record);
}

TR_FUNCTION(void, owned_save, TrCall *call, const Owned *self, TrObject *store) {
    TrObject *owner = TrObject_Retain(self->owner);
    save_field(call, store, "owner", owner);
    TrObject_Release(owner);
}

TR_FUNCTION(void, versioned_save, TrCall *call, Versioned *self, TrObject *store) {
    TrObject *revision = TrObject_FromInt(self->revision + 1);
    save_field(call, store, "revision", revision);
    TrObject_Release(revision);
    self->revision += !TrErr_Occurred();
}

TR_FUNCTION(void, versioned_expect, TrCall *call, const Versioned *self, int64_t revision) {
    if (revision == self->revision)
        return;
    TrObject *actual = TrObject_FromInt(self->revision);
    TrErr_SetObject(TrCall_Lookup(call, "Stale"), actual);
    TrObject_Release(actual);
}

static int setup(TrModule *module) {
    TrType *stale = TrType_Setup(module, "Stale", TR_STRUCT(Stale));
    TrType_RegisterPythonBase(stale, "Exception");
    TrType_Register(stale, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_PICKLE);
    TrType_RegisterMember(stale, "revision", TR_FIELD(Stale, revision), TR_READONLY, "The revision that was found.");
    if (TrType_Ready(&stale) < 0)
        return -1;

    TrType *stored = TrType_Setup(module, "Stored", TR_STRUCT(Stored));
    TrType_Register(stored, TR_TP_FLAGS, TR_TYPE_MIXIN);
    TrType_Register(stored, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_ORDER | TR_DERIVE_PICKLE);
    TrType_RegisterMember(stored, "key: str", TR_FIELD(Stored, key), TR_READONLY, NULL);
    TrType_RegisterMethod(stored, "save", TR_DEF(stored_save), 0, "Write a record into a mapping.");
    if (TrType_Ready(&stored) < 0)
        return -1;

    TrType *versioned = TrType_Setup(module, "Versioned", TR_STRUCT(Versioned));
    TrType_RegisterBase(versioned, stored);
    TrType_RegisterMember(versioned, "revision = 0", TR_FIELD(Versioned, revision), TR_KEYWORD_ONLY, NULL);
    TrType_RegisterMethod(versioned, "save", TR_DEF(versioned_save), 0, "Save the next revision.");
    TrType_RegisterMethod(versioned, "expect", TR_DEF(versioned_expect), 0, "Raise Stale at any other revision.");
    if (TrType_Ready(&versioned) < 0)
        return -1;

    TrType *owned = TrType_Setup(module, "Owned", TR_STRUCT(Owned));
    TrType_RegisterBase(owned, stored);
    TrType_RegisterMember(owned, "owner: str | None = None", TR_FIELD(Owned, owner), 0, NULL);
    TrType_RegisterMethod(owned, "save", TR_DEF(owned_save), 0, "Save the owner too.");
    if (TrType_Ready(&owned) < 0)
        return -1;

    TrType *note = TrType_Setup(module, "Note", TR_NO_STRUCT);
    TrType_RegisterBase(note, versioned);
    TrType_RegisterBase(note, owned);
    return TrType_Ready(&note);
}

TR_MODULE(notes, setup, TR_MODULE_THREAD_SAFE)
