#include <typereg.h>

#include "counter.h"

TR_BIND(counter *, counter_new, void);
TR_BIND(void, counter_free, counter *it);
TR_BIND(int64_t, counter_add, counter *it, int step);
TR_BIND(int64_t, counter_feed, counter *it, int times, counter_source source, void *data);
TR_CALLBACK(int, ask, void *, data, int, index);

static int setup(TrModule *module) {
    TrModule_RegisterCallback(module, "ask where failure = -1", TR_DEF(ask));
    TrType *type = TrType_Setup(module, "Counter", TR_HANDLE(counter *));
    TrType_RegisterMethod(type, "__init__", TR_DEF(counter_new), 0, NULL);
    TrType_RegisterMethod(type, "__del__", TR_DEF(counter_free), 0, NULL);
    TrType_RegisterMethod(type, "add", TR_DEF(counter_add), 0, NULL);
    TrType_RegisterMethod(type, "feed where source calls ask with data, source is temporary", TR_DEF(counter_feed), 0,
                          NULL);
    TrType_Ready(&type);
    TrModule_RegisterFunction(module, "counter_new where result is new", TR_DEF(counter_new), 0, NULL);
    return TrModule_RegisterFunction(module, "counter_add", TR_DEF(counter_add), 0, NULL);
}

TR_MODULE(typereg_binding, setup, TR_MODULE_THREAD_SAFE)
