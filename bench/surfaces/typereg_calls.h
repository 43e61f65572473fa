#include <typereg.h>

typedef struct {
    double x, y;
} Vec;

TR_FUNCTION(int64_t, add, int64_t a, int64_t b) { return a + b; }

TR_FUNCTION(double, mixed, int64_t count, double scale, const char *name, bool flag, int64_t offset) {
    return count * scale + name[0] + flag + offset;
}

TR_FUNCTION(double, vec_norm2, const Vec *self) { return self->x * self->x + self->y * self->y; }
TR_FUNCTION(double, vec_dot, const Vec *self, const Vec *other) { return self->x * other->x + self->y * other->y; }
TR_FUNCTION(Vec, vec_add, const Vec *self, const Vec *other) { return (Vec){self->x + other->x, self->y + other->y}; }

static int register_calls(TrModule *module) {
    TrModule_RegisterFunction(module, "add", TR_DEF(add), 0, NULL);
    TrModule_RegisterFunction(module, "mixed(count, scale, name, flag=False, offset=0)", TR_DEF(mixed), 0, NULL);

    TrType *vec = TrType_Setup(module, "Vec", TR_STRUCT(Vec));
    TrType_Register(vec, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(vec, "x", TR_FIELD(Vec, x), 0, NULL);
    TrType_RegisterMember(vec, "y", TR_FIELD(Vec, y), 0, NULL);
    TrType_RegisterMethod(vec, "norm2", TR_DEF(vec_norm2), 0, NULL);
    TrType_RegisterMethod(vec, "dot", TR_DEF(vec_dot), 0, NULL);
    TrType_RegisterMethod(vec, "__add__", TR_DEF(vec_add), 0, NULL);
    return TrType_Ready(&vec);
}
