/* An extension of several C files. Each registers its own part, and a struct name resolves across all of them. */
#include <typereg.h>

typedef struct {
    double width, height;
} Box;

int register_box(TrModule *module);
