/* One planted defect for each detector to find. */
#include "../support/common.h"

typedef struct { int64_t value; } Cell;

static const Cell *stale;

TR_FUNCTION(void, leak_reference, TrObject *it) { TrObject_Retain(it); }
TR_FUNCTION(void, leak_c_memory, void) { *(volatile char *)malloc(100) = 0; }
TR_FUNCTION(void, leak_library_memory, void) { TrGraph_New(); }
TR_FUNCTION(void, blame_the_caller, TrCall *call) {
    if (!TrCall_Alloc(call, 1) && TrErr_Catch(TR_EXC_MEMORY))
        TrErr_Set(TR_EXC_VALUE, "wrong");
}
TR_FUNCTION(void, remember, const Cell *cell) { stale = cell; }
TR_FUNCTION(int64_t, recall, void) { return stale->value; }
TR_FUNCTION(int64_t, successor, int64_t n) { return n + 1; }

#define FUNCTION(name) TrModule_RegisterFunction(module, #name, TR_DEF(name), 0, NULL)

static int setup(TrModule *module) {
    FUNCTION(leak_reference);
    FUNCTION(leak_c_memory);
    FUNCTION(leak_library_memory);
    FUNCTION(blame_the_caller);
    FUNCTION(remember);
    FUNCTION(recall);
    FUNCTION(successor);
    TrType *CLASS(Cell, 0, TR_DERIVE_INIT);
    MEMBER(Cell, value, "", 0);
    return TrType_Ready(&type);
}

TR_MODULE(defects, setup, 0)
