/* Mixins that own something, and classes on another extension's mixins and on Python bases. */
#include "../support/common.h"

typedef struct { int64_t number; } First;
typedef struct { _Alignas(64) int64_t size; } Second;
typedef struct { TrObject *tag; } Tagged;
typedef struct { int64_t id; } Watched;
typedef struct { int64_t tag; } Namesake;
typedef struct { double score; } Scored;
typedef struct { int64_t level; } Plugged;
typedef struct { int64_t level; } Remembered;

TR_FUNCTION(void, first_init, TrCall *call, First *self) {
    TrObject_Release(TrCall_Next(call, NULL, 0, NULL));
    self->number = 1;
    tell(call, "+First");
}
TR_FUNCTION(void, first_del, TrCall *call, First *self) { tell(call, self->number == 1 ? "-First" : "?"); }
TR_FUNCTION(void, second_init, TrCall *call, Second *self) {
    TrObject_Release(TrCall_Next(call, NULL, 0, NULL));
    self->size = (uintptr_t)self % 64 == 0 ? 2 : 0;
    tell(call, "+Second");
}
TR_FUNCTION(void, second_del, TrCall *call, Second *self) { tell(call, self->size == 2 ? "-Second" : "?"); }
TR_FUNCTION(void, plugged_save, TrCall *call, const Plugged *self, TrObject *log) {
    TrObject_Append(log, TrObject_FromInt(self->level));
    TrObject_Release(TrCall_Next(call, &log, 1, NULL));
}

static int setup(TrModule *module) {
    register_listener(module);
    TrType *CLASS(First, TR_TYPE_MIXIN, TR_DERIVE_CLOSE);
    MEMBER(First, number, "", 0);
    METHOD("__init__", first_init, 0);
    METHOD("__del__", first_del, 0);
    TrType *first = READY();

    CLASS(Second, TR_TYPE_MIXIN, 0);
    MEMBER(Second, size, "", 0);
    METHOD("__init__", second_init, 0);
    METHOD("__del__", second_del, 0);
    TrType *second = READY();

    EMPTY(Both, 0, 0);
    BASE(first);
    BASE(second);
    READY();

    CLASS(Tagged, TR_TYPE_MIXIN | TR_TYPE_DICT, DATA);
    MEMBER(Tagged, tag, " = None", 0);
    TrType *tagged = READY();

    CLASS(Watched, TR_TYPE_MIXIN | TR_TYPE_WEAKREF, 0);
    MEMBER(Watched, id, " = 7", 0);
    TrType *watched = READY();

    CLASS(Namesake, TR_TYPE_MIXIN, DATA);
    MEMBER(Namesake, tag, " = 0", 0);
    READY();

    CLASS(Scored, 0, 0);
    BASE(watched);
    BASE(tagged);
    BASE(TrModule_ImportType(module, "notes.Note", TR_NO_STRUCT));
    MEMBER(Scored, score, " = 0.0", 0);
    READY();

    CLASS(Plugged, TR_TYPE_MIXIN, DATA);
    PYTHON_BASE("class_helpers.Plugin");
    MEMBER(Plugged, level, " = 0", 0);
    METHOD("save", plugged_save, 0);
    TrType *plugged = READY();

    EMPTY(PluggedAndTagged, TR_TYPE_FINAL, 0);
    BASE(plugged);
    BASE(tagged);
    READY();

    EMPTY(Unfinished, 0, 0);
    PYTHON_BASE("class_helpers.Plugin");
    READY();

    CLASS(Remembered, TR_TYPE_DICT | TR_TYPE_WEAKREF, DATA);
    PYTHON_BASE("class_helpers.Forgetful");
    MEMBER(Remembered, level, " = 0", 0);
    READY();
    return 0;
}

TR_MODULE(mixins, setup, TR_MODULE_THREAD_SAFE)
