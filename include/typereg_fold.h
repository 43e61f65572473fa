/* How an optimising GCC or Clang is let to leave descriptors out of the binary. Nothing here is for direct use.
 *
 * A descriptor in memory costs three relocations, which are as large as itself, and dirties a page at each import. So
 * where the compiler knows what is in one, the call passes that in its place, and a helper makes it anew on the stack.
 * typereg copies descriptors, and cannot tell. */
#ifndef TYPEREG_FOLD_H
#define TYPEREG_FOLD_H

#include "typereg_api.h"

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#include <string.h>

/* `tr_head` has the fields up to the fourth kind, and `tr_tail` has `result_size` and `line`. */
#define TR_FOLD_(name, Owner)                                                                                         \
    __attribute__((noinline, unused)) static int32_t tr_unfold_##name(                                                \
        Owner *tr_owner, const char *tr_signature, TrThunk tr_thunk, const char *tr_declaration, uint64_t tr_head,    \
        uint64_t tr_tail, const char *tr_file, uint32_t tr_flags, const char *tr_doc) {                               \
        TrFunctionDef tr_made = {0, 0, 0, {0}, 0, 0, tr_file, tr_declaration, tr_thunk, NULL, NULL};                  \
        memcpy(&tr_made, &tr_head, sizeof tr_head);                                                                   \
        memcpy((char *)&tr_made + offsetof(TrFunctionDef, result_size), &tr_tail, sizeof tr_tail);                    \
        return name(tr_owner, tr_signature, &tr_made, tr_flags, tr_doc);                                              \
    }                                                                                                                 \
    __attribute__((always_inline)) static inline int32_t tr_fold_##name(                                              \
        Owner *tr_owner, const char *tr_signature, const TrFunctionDef *tr_it, uint32_t tr_flags, const char *tr_doc) { \
        uint64_t tr_head, tr_tail;                                                                                    \
        if (!tr_it || !__builtin_constant_p(tr_it->count) || tr_it->count > 4 || tr_it->data || tr_it->types)         \
            return name(tr_owner, tr_signature, tr_it, tr_flags, tr_doc);                                             \
        memcpy(&tr_head, tr_it, sizeof tr_head);                                                                      \
        memcpy(&tr_tail, (const char *)tr_it + offsetof(TrFunctionDef, result_size), sizeof tr_tail);                 \
        return tr_unfold_##name(tr_owner, tr_signature, tr_it->thunk, tr_it->declaration, tr_head, tr_tail,           \
                                tr_it->file, tr_flags, tr_doc);                                                       \
    }

TR_FOLD_(TrModule_RegisterFunction, TrModule)
TR_FOLD_(TrType_RegisterMethod, TrType)
#define TrModule_RegisterFunction(...) tr_fold_TrModule_RegisterFunction(__VA_ARGS__)
#define TrType_RegisterMethod(...) tr_fold_TrType_RegisterMethod(__VA_ARGS__)
#endif

#endif
