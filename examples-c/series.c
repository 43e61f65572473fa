/* The extension of docs/tutorial.md: a function, a record, and a class that owns memory. */
#include <typereg.h>

#include <stdlib.h>

TR_FUNCTION(double, blend, double low, double high, double weight) {
    if (!(weight >= 0 && weight <= 1))
        TrErr_Format(TR_EXC_VALUE, "weight must be from 0 to 1, not %g", weight);
    return low + (high - low) * weight;
}

static void register_blend(TrModule *module) {
    TrModule_RegisterFunction(module, "blend(low, high, *, weight=0.5)", TR_DEF(blend), 0, "Mix two numbers.");
}

typedef struct {
    size_t count;
    double total;
} Summary;

TR_FUNCTION(Summary, summarize, const double *values, size_t count) {
    Summary summary = {count, 0};
    for (size_t i = 0; i < count; i++)
        summary.total += values[i];
    return summary;
}

static void register_summary(TrModule *module) {
    TrModule_RegisterFunction(module, "summarize", TR_DEF(summarize), TR_RELEASE_GIL, "Count and add up doubles.");

    TrType *summary = TrType_Setup(module, "Summary", TR_STRUCT(Summary));
    TrType_Register(summary, TR_TP_DOC, "How many numbers there were, and their sum.");
    TrType_Register(summary, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_HASH | TR_DERIVE_PICKLE);
    TrType_RegisterMember(summary, "count", TR_FIELD(Summary, count), TR_READONLY, "How many there were.");
    TrType_RegisterMember(summary, "total", TR_FIELD(Summary, total), TR_READONLY, "Their sum.");
    TrType_Ready(&summary);
}

typedef struct {
    double *items;
    size_t capacity, oldest, length;
} Ring;

TR_FUNCTION(void, ring_init, Ring *self, size_t capacity) {
    self->capacity = capacity;
    if (capacity == 0)
        TrErr_Set(TR_EXC_VALUE, "capacity must be at least 1");
    else if (!(self->items = calloc(capacity, sizeof *self->items)))
        TrErr_Set(TR_EXC_MEMORY, NULL);
}

TR_FUNCTION(void, ring_del, Ring *self) { free(self->items); }

TR_FUNCTION(void, ring_push, Ring *self, double value) {
    self->items[(self->oldest + self->length) % self->capacity] = value;
    if (self->length < self->capacity)
        self->length++;
    else
        self->oldest = (self->oldest + 1) % self->capacity;
}

TR_FUNCTION(size_t, ring_len, const Ring *self) { return self->length; }

TR_FUNCTION(double, ring_getitem, const Ring *self, int64_t index) {
    if (index < 0)
        index += (int64_t)self->length;
    if (index < 0 || index >= (int64_t)self->length) {
        TrErr_Set(TR_EXC_INDEX, "ring index out of range");
        return 0;
    }
    return self->items[(self->oldest + (size_t)index) % self->capacity];
}

TR_FUNCTION(Summary, ring_summary, const Ring *self) { return summarize(self->items, self->length); }

static void register_ring(TrModule *module) {
    TrType *ring = TrType_Setup(module, "Ring", TR_STRUCT(Ring));
    TrType_Register(ring, TR_TP_DOC, "The latest few numbers of a series.");
    TrType_RegisterMember(ring, "capacity", TR_FIELD(Ring, capacity), TR_READONLY, "How many fit.");
    TrType_RegisterMethod(ring, "__init__", TR_DEF(ring_init), 0, NULL);
    TrType_RegisterMethod(ring, "__del__", TR_DEF(ring_del), 0, NULL);
    TrType_RegisterMethod(ring, "__len__", TR_DEF(ring_len), 0, NULL);
    TrType_RegisterMethod(ring, "__getitem__", TR_DEF(ring_getitem), 0, NULL);
    TrType_RegisterMethod(ring, "push", TR_DEF(ring_push), 0, "Add a number, and drop the oldest if need be.");
    TrType_RegisterProperty(ring, "summary", TR_DEF(ring_summary), NULL, "The numbers that it holds, summed up.");
    TrType_Ready(&ring);
}

static int setup(TrModule *module) {
    register_blend(module);
    register_summary(module);
    register_ring(module);
    return 0;
}

TR_MODULE(series, setup, TR_MODULE_THREAD_SAFE)
