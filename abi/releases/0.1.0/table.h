/* What the runtime publishes and the loader fetches. Loaders are linked into extensions, so none of it may change. */
#ifndef TYPEREG_TABLE_H
#define TYPEREG_TABLE_H

#include <stdint.h>

#define TR_TABLE_MODULE "typereg._runtime"
#define TR_TABLE_ATTRIBUTE "table"
#define TR_TABLE_CAPSULE TR_TABLE_MODULE "." TR_TABLE_ATTRIBUTE

typedef void (*TrEntry)(void);

/* Constant data of a library that is never unloaded, so one pointer serves every interpreter. */
typedef struct {
    uint32_t level;         /* The runtime's TR_ABI_VERSION. */
    uint32_t count;         /* How many entries there are. */
    const char *release;    /* Its version, such as "0.1.0". */
    const TrEntry *entries; /* The exports, at the positions that the ABI record gives. */
} TrTable;

#endif
