/* Registers the classes that `sys.hierarchy` lists, each as (name, count of fields, flags, bases). */
#include <typereg.h>

typedef struct { int64_t number; TrObject *object; } Fields;

static const char *text_of(TrObject *object) {
    TrText text = {"", 0};
    TrObject_AsText(object, &text);
    TrObject_Release(object); /* The plan still has it. */
    return text.data;
}

static int64_t next_int(TrObject *iterator) {
    int64_t value = 0;
    TrObject *object = TrObject_Next(iterator);
    TrObject_AsInt(object, &value);
    TrObject_Release(object);
    return value;
}

static void add_member(TrType *type, const char *name, const char *rest, const char *unused, size_t offset, size_t size,
                       uint8_t kind) {
    char declaration[64];
    (void)unused, snprintf(declaration, sizeof declaration, "%s_%s", name, rest);
    TrType_RegisterMember(type, declaration, name, offset, size, kind, 0, NULL);
}

static void add_class(TrModule *module, TrObject *row) {
    const char *name = text_of(TrObject_Next(row));
    int64_t fields = next_int(row), flags = next_int(row);
    TrType *type = TrType_Setup(module, name, fields ? name : NULL, (size_t)fields * 8, fields ? 8 : 1);
    TrType_Register(type, TR_TP_FLAGS, (uint32_t)flags);
    for (TrObject *base; (base = TrObject_Next(row));)
        TrType_RegisterPythonBase(type, text_of(base));
    if (fields > 0)
        add_member(type, name, "number = 7", TR_FIELD(Fields, number));
    if (fields > 1)
        add_member(type, name, "object = 'default'", TR_FIELD(Fields, object));
    TrType_Ready(&type);
}

static int setup(TrModule *module) {
    TrObject *sys = TrObject_Import("sys"), *plan = TrObject_GetAttr(sys, "hierarchy"), *rows = TrObject_Iter(plan);
    for (TrObject *row; (row = TrObject_Next(rows)); TrObject_Release(row)) {
        TrObject *items = TrObject_Iter(row);
        add_class(module, items);
        TrObject_Release(items);
    }
    TrObject_Release(rows), TrObject_Release(plan), TrObject_Release(sys);
#define FLAG(name) TrModule_RegisterConstant(module, #name, TrObject_FromInt(TR_TYPE_##name))
    FLAG(DICT), FLAG(WEAKREF), FLAG(MIXIN), FLAG(LOCK), FLAG(NO_NEW);
    return 0;
}

TR_MODULE(hierarchy, setup, TR_MODULE_THREAD_SAFE)
