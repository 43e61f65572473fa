#include "shapes.h"

TR_FUNCTION(double, box_area, const Box *self) { return self->width * self->height; }

int register_box(TrModule *module) {
    TrType *box = TrType_Setup(module, "Box", TR_STRUCT(Box));
    TrType_Register(box, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR);
    TrType_RegisterMember(box, "width", TR_FIELD(Box, width), 0, NULL);
    TrType_RegisterMember(box, "height", TR_FIELD(Box, height), 0, NULL);
    TrType_RegisterMethod(box, "area", TR_DEF(box_area), 0, NULL);
    return TrType_Ready(&box);
}
