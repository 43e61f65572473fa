/* Makes the mistake that the environment names. */
#include "../support/common.h"

typedef struct { int64_t a; } A;
typedef struct { int64_t a, b; } B;
typedef struct { TrObject *item; const char *text; } C;

TR_FUNCTION(void, on_a, A *self) { self->a = 0; }
TR_FUNCTION(void, visit_a, TrCall *call, const A *self) { TrCall_Visit(call, self ? NULL : TR_NONE); }

static TrType *make_a(TrModule *module, uint32_t flags, const char *hook) {
    TrType *CLASS(A, flags, 0);
    MEMBER(A, a, " = 0", 0);
    if (hook)
        METHOD(hook, on_a, 0);
    return READY();
}

static TrType *make_empty(TrModule *module, const char *name, TrType *first, TrType *second) {
    TrType *type = TrType_Setup(module, name, TR_NO_STRUCT);
    if (first) {
        BASE(first);
        BASE(second);
    }
    return READY();
}

#define CASE(name) if (strcmp(getenv("MISTAKE"), name) == 0)

static int setup(TrModule *module) {
    register_listener(module);
    TrType *type = NULL, *base;
    CASE("two lines") { CLASS(B, 0, 0); base = READY(); make_empty(module, "Z", make_a(module, 0, NULL), base); }
    CASE("one mixin") {
        CLASS(B, TR_TYPE_MIXIN, 0);
        base = READY();
        make_empty(module, "Z", base, make_a(module, 0, NULL));
    }
    CASE("conflict") {
        TrType *a = make_empty(module, "A", NULL, NULL), *b = make_empty(module, "B", NULL, NULL);
        base = make_empty(module, "X", a, b);
        make_empty(module, "Z", base, make_empty(module, "Y", b, a));
    }
    CASE("order") {
        base = make_empty(module, "A", NULL, NULL);
        make_empty(module, "Z", base, make_empty(module, "X", base, make_empty(module, "B", NULL, NULL)));
    }
    CASE("repeated") { base = make_a(module, 0, NULL); make_empty(module, "Z", base, base); }
    CASE("slots") { CLASS(A, 0, 0); PYTHON_BASE("class_helpers.Slotted"); READY(); }
    CASE("two builtins") { EMPTY(Z, 0, 0); PYTHON_BASE("list"); PYTHON_BASE("dict"); READY(); }
    CASE("data and list") { base = make_a(module, 0, NULL); EMPTY(Z, 0, 0); BASE(base); PYTHON_BASE("list"); READY(); }
    CASE("mixin on builtin") { CLASS(A, TR_TYPE_MIXIN, 0); PYTHON_BASE("list"); READY(); }
    CASE("variable size") { CLASS(A, 0, 0); PYTHON_BASE("tuple"); READY(); }
    CASE("final") { base = make_a(module, TR_TYPE_FINAL, NULL); CLASS(B, 0, 0); BASE(base); READY(); }
    CASE("shadow") { base = make_a(module, 0, NULL); CLASS(B, 0, 0); BASE(base); MEMBER(B, a, "", 0); READY(); }
    CASE("skipped") { base = make_a(module, 0, "__init__"); CLASS(B, 0, TR_DERIVE_INIT); BASE(base); READY(); }
    CASE("late") { CLASS(B, 0, TR_DERIVE_INIT); MEMBER(B, a, " = 0", 0); MEMBER(B, b, "", 0); READY(); }
    CASE("gap") { CLASS(B, 0, TR_DERIVE_PICKLE); MEMBER(B, a, "", 0); READY(); }
    CASE("later gap") { CLASS(A, 0, DATA); MEMBER(A, a, "", 0); base = READY(); CLASS(B, 0, 0); BASE(base); READY(); }
    CASE("pointer") { CLASS(C, 0, DATA); MEMBER(C, item, "", 0); MEMBER(C, text, "", TR_READONLY); READY(); }
    CASE("resource") { base = make_a(module, 0, "__del__"); EMPTY(Z, 0, TR_DERIVE_PICKLE); BASE(base); READY(); }
    CASE("set") { EMPTY(Z, 0, TR_DERIVE_PICKLE); PYTHON_BASE("set"); READY(); }
    CASE("mutable default") { CLASS(C, 0, 0); MEMBER(C, item, " = []", 0); READY(); }
    CASE("close") { CLASS(A, 0, TR_DERIVE_CLOSE); READY(); }
    CASE("traverse") { CLASS(A, 0, 0); METHOD("__traverse__", visit_a, 0); READY(); }
    CASE("new") { make_a(module, 0, "__new__"); }
    CASE("cython") { make_a(module, 0, "__dealloc__"); }
    CASE("dotted") { make_empty(module, "class_mistakes.Z", NULL, NULL); }
    CASE("clash") { make_a(module, 0, "a"); }
    return 0;
}

TR_MODULE(class_mistakes, setup, TR_MODULE_THREAD_SAFE)
