#include <typereg.h>

typedef struct {
    int64_t count;
} Counter;

TR_FUNCTION(int64_t, counter_add, Counter *self, int64_t step) {
    if (step > 0 ? self->count > INT64_MAX - step : self->count < INT64_MIN - step) {
        TrErr_Set(TR_EXC_OVERFLOW, "the count does not fit in 64 bits");
        return 0;
    }
    return self->count += step;
}

static int setup(TrModule *module) {
    TrType *counter = TrType_Setup(module, "Counter", TR_STRUCT(Counter));
    TrType_Register(counter, TR_TP_DOC, "A running count.");
    TrType_Register(counter, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_EQ);
    TrType_RegisterMember(counter, "count = 0", TR_FIELD(Counter, count), 0, "The count so far.");
    TrType_RegisterMethod(counter, "add(self, step=1)", TR_DEF(counter_add), 0, "Add to the count, and return it.");
    return TrType_Ready(&counter);
}

TR_MODULE(tally, setup, TR_MODULE_THREAD_SAFE)
