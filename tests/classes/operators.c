/* Registers the classes that `class_helpers.plan` lists. Each special method asks `class_helpers.respond`. */
#include <typereg.h>

typedef struct { int64_t unused; } Data;

/* The descriptor's data is the method's label. */
static TrObject *respond(TrCall *call, TrObject *self, TrObject *arguments) {
    TrObject *helpers = TrObject_Import("class_helpers"), *function = TrObject_GetAttr(helpers, "respond");
    TrObject *result = TrObject_Call(function, (TrObject *[]){TrCall_Data(call), self, arguments}, 3, NULL);
    TrObject_Release(function);
    TrObject_Release(helpers);
    return result;
}

TR_FUNCTION(TrObject *, method, TrCall *call, TrObject *self, TrObject *args) { return respond(call, self, args); }

static TrObject *item(TrObject *sequence, int64_t index) {
    TrObject *key = TrObject_FromInt(index), *found = TrObject_GetItem(sequence, key);
    TrObject_Release(key);
    /* The plan outlives the module. */
    TrObject_Release(found);
    return found;
}

static const char *text(TrObject *string) {
    TrText text = {"", 0};
    TrObject_AsText(string, &text);
    return text.data;
}

/* A class is its name, its sort, its bases' names, and its methods' signatures and labels. */
static void register_class(TrModule *module, TrObject *plan) {
    const char *name = text(item(plan, 0)), *sort = text(item(plan, 1));
    bool has_data = strcmp(sort, "empty") != 0;
    TrType *type = has_data ? TrType_Setup(module, name, TR_STRUCT(Data)) : TrType_Setup(module, name, TR_NO_STRUCT);
    TrType_Register(type, TR_TP_FLAGS, strcmp(sort, "mixin") == 0 ? TR_TYPE_MIXIN : 0);
    TrObject *bases = item(plan, 2), *methods = item(plan, 3);
    for (int64_t i = 0; i < TrObject_Length(bases); i++)
        TrType_RegisterPythonBase(type, text(item(bases, i)));
    for (int64_t i = 0; i < TrObject_Length(methods); i++) {
        TrFunctionDef function = *TR_DEF(method);
        function.data = item(item(methods, i), 1);
        TrType_RegisterMethod(type, text(item(item(methods, i), 0)), &function, 0, NULL);
    }
    TrType_Ready(&type);
}

static int setup(TrModule *module) {
    TrObject *helpers = TrObject_Import("class_helpers"), *plan = TrObject_GetAttr(helpers, "plan");
    for (int64_t i = 0; i < TrObject_Length(plan); i++)
        register_class(module, item(plan, i));
    TrObject_Release(plan);
    TrObject_Release(helpers);
    return 0;
}

TR_MODULE(operators, setup, TR_MODULE_THREAD_SAFE)
