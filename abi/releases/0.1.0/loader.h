/* What the loader's stubs share. Each stub is an object file of its own, so an extension gets only those it calls. */
#ifndef TYPEREG_LOADER_H
#define TYPEREG_LOADER_H

#include "table.h"
#include <stdatomic.h>
#include <typereg_api.h>

/* The runtime's entries, or NULL before the first call. */
extern const TrEntry *_Atomic tr_loader_entries;

/* Imports the runtime and returns its entries, or NULL with an exception set. Needs the GIL. */
const TrEntry *tr_loader_load(void);

static inline const TrEntry *tr_loader_get(void) {
    const TrEntry *entries = atomic_load_explicit(&tr_loader_entries, memory_order_acquire);
    return entries ? entries : tr_loader_load();
}

#endif
