/* One planted defect for each detector to find. */
#include "../classes/common.h"

typedef struct { int64_t value; } Cell;

static const Cell *stale;

TR_FUNCTION(void, leak_reference, TrObject *it) { TrObject_Retain(it); }
TR_FUNCTION(void, leak_c_memory, void) { *(volatile char *)malloc(100) = 0; }
TR_FUNCTION(void, leak_library_memory, void) { TrGraph_New(); }
TR_FUNCTION(void, remember, const Cell *cell) { stale = cell; }
TR_FUNCTION(int64_t, recall, void) { return stale->value; }
TR_FUNCTION(int64_t, successor, int64_t n) { return n + 1; }

static int setup(TrModule *module) {
    const TrFunctionDef *all[] = {TR_DEF(leak_reference), TR_DEF(leak_c_memory), TR_DEF(leak_library_memory),
                                  TR_DEF(remember),       TR_DEF(recall),        TR_DEF(successor)};
    const char *names[] = {"leak_reference", "leak_c_memory", "leak_library_memory", "remember", "recall", "successor"};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        TrModule_RegisterFunction(module, names[i], all[i], 0, NULL);
    TrType *CLASS(Cell, 0, TR_DERIVE_INIT);
    MEMBER(Cell, value, "", 0);
    return TrType_Ready(&type);
}

TR_MODULE(defects, setup, 0)
