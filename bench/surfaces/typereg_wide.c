#include "typereg_calls.h"
#include <string.h>

TR_FUNCTION(void, nothing, void) {}
TR_FUNCTION(double, negate, double value) { return -value; }
TR_FUNCTION(bool, is_even, int32_t value) { return value % 2 == 0; }
TR_FUNCTION(TrObject *, identity, TrObject *value) { return TrObject_Retain(value); }
TR_FUNCTION(double, widths, int8_t a, uint16_t b, int32_t c, uint64_t d, float e) { return (double)a + b + c + d + e; }

TR_FUNCTION(int64_t, sum8, int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h) {
    return a + b + c + d + e + f + g + h;
}

TR_FUNCTION(int64_t, clamp, int64_t value, int64_t low, int64_t high) {
    return value < low ? low : value > high ? high : value;
}

TR_FUNCTION(uint64_t, flip, uint64_t bits) { return bits ^ 1; }
TR_FUNCTION(size_t, length, const char *text) { return strlen(text); }
TR_FUNCTION(size_t, text_size, TrText text) { return text.size; }
TR_FUNCTION(const char *, echo, const char *text) { return text; }
TR_FUNCTION(uint8_t, last_byte, TrBytes data) { return data.size ? data.data[data.size - 1] : 0; }

TR_FUNCTION(double, total, const double *values, size_t count) {
    double result = 0;
    for (size_t index = 0; index < count; index++)
        result += values[index];
    return result;
}

TR_FUNCTION(int64_t, rank_int, int64_t value) { return value + 1; }
TR_FUNCTION(int64_t, rank_float, double value) { return (int64_t)value + 2; }
TR_FUNCTION(size_t, rank_text, const char *value) { return strlen(value) + 3; }

TR_FUNCTION(double, divide, double a, double b) {
    if (b == 0) {
        TrErr_Set(TR_EXC_ZERO_DIVISION, "cannot divide by zero");
        return 0;
    }
    return a / b;
}

TR_FUNCTION(TrObject *, apply, TrObject *function, TrObject *value) { return TrObject_Call(function, &value, 1, NULL); }

typedef struct {
    int64_t left;
} Countdown;

TR_FUNCTION(TrObject *, countdown_iter, TrObject *self) { return TrObject_Retain(self); }

TR_FUNCTION(int64_t, countdown_next, Countdown *self) {
    if (self->left == 0) {
        TrErr_Set(TR_EXC_STOP_ITERATION, NULL);
        return 0;
    }
    return --self->left;
}

TR_FUNCTION(int64_t, countdown_len, const Countdown *self) { return self->left; }
TR_FUNCTION(int64_t, countdown_item, const Countdown *self, int64_t index) { return self->left - 1 - index; }
TR_FUNCTION(void, countdown_reset, Countdown *self, int64_t left) { self->left = left; }

static int register_countdown(TrModule *module) {
    TrType *type = TrType_Setup(module, "Countdown", TR_STRUCT(Countdown));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(type, "left", TR_FIELD(Countdown, left), 0, NULL);
    TrType_RegisterMethod(type, "__iter__", TR_DEF(countdown_iter), 0, NULL);
    TrType_RegisterMethod(type, "__next__", TR_DEF(countdown_next), 0, NULL);
    TrType_RegisterMethod(type, "__len__", TR_DEF(countdown_len), 0, NULL);
    TrType_RegisterMethod(type, "__getitem__", TR_DEF(countdown_item), 0, NULL);
    TrType_RegisterMethod(type, "reset", TR_DEF(countdown_reset), 0, NULL);
    return TrType_Ready(&type);
}

typedef struct {
    int64_t count;
} Counted;

typedef struct {
    double x, y;
} Weighed;

TR_FUNCTION(double, weighed_norm2, const Weighed *self) { return self->x * self->x + self->y * self->y; }

static int register_mixins(TrModule *module) {
    TrType *counted = TrType_Setup(module, "Counted", TR_STRUCT(Counted));
    TrType_Register(counted, TR_TP_FLAGS, TR_TYPE_MIXIN);
    TrType_RegisterMember(counted, "count = 0", TR_FIELD(Counted, count), 0, NULL);
    if (TrType_Ready(&counted) < 0)
        return -1;

    TrType *weighed = TrType_Setup(module, "Weighed", TR_STRUCT(Weighed));
    TrType_Register(weighed, TR_TP_FLAGS, TR_TYPE_MIXIN);
    TrType_Register(weighed, TR_TP_DERIVE, TR_DERIVE_INIT);
    TrType_RegisterMember(weighed, "x = 0.0", TR_FIELD(Weighed, x), 0, NULL);
    TrType_RegisterMember(weighed, "y = 0.0", TR_FIELD(Weighed, y), 0, NULL);
    TrType_RegisterMethod(weighed, "norm2", TR_DEF(weighed_norm2), 0, NULL);
    if (TrType_Ready(&weighed) < 0)
        return -1;

    TrType *parcel = TrType_Setup(module, "Parcel", TR_NO_STRUCT);
    TrType_RegisterBase(parcel, counted);
    TrType_RegisterBase(parcel, weighed);
    return TrType_Ready(&parcel);
}

static int setup(TrModule *module) {
    const struct {
        const char *signature;
        const TrFunctionDef *definition;
    } functions[] = {
        {"nothing", TR_DEF(nothing)},
        {"negate", TR_DEF(negate)},
        {"is_even", TR_DEF(is_even)},
        {"identity", TR_DEF(identity)},
        {"widths", TR_DEF(widths)},
        {"sum8", TR_DEF(sum8)},
        {"clamp(value, /, low=0, *, high=255)", TR_DEF(clamp)},
        {"flip", TR_DEF(flip)},
        {"length", TR_DEF(length)},
        {"text_size", TR_DEF(text_size)},
        {"echo", TR_DEF(echo)},
        {"last_byte", TR_DEF(last_byte)},
        {"total", TR_DEF(total)},
        {"rank", TR_DEF(rank_int)},
        {"rank", TR_DEF(rank_float)},
        {"rank", TR_DEF(rank_text)},
        {"divide", TR_DEF(divide)},
        {"apply", TR_DEF(apply)},
    };
    for (size_t index = 0; index < TR_COUNT(functions); index++)
        TrModule_RegisterFunction(module, functions[index].signature, functions[index].definition, 0, NULL);
    return register_calls(module) < 0 || register_countdown(module) < 0 ? -1 : register_mixins(module);
}

TR_MODULE(typereg_wide, setup, TR_MODULE_THREAD_SAFE)
