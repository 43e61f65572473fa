#include "shapes.h"

TR_FUNCTION(Box, square, double side) { return (Box){side, side}; }

static int setup(TrModule *module) {
    if (register_box(module) < 0)
        return -1;
    return TrModule_RegisterFunction(module, "square", TR_DEF(square), 0, NULL);
}

TR_MODULE(shapes, setup, TR_MODULE_THREAD_SAFE)
