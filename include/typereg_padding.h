/* How TrType_Setup has the compiler tell padding from fields, for TR_TP_PADDING. Nothing here is for direct use.
 *
 * GCC can from version 11. Where a compiler cannot, copies and pickles carry the bytes that might be a field. */
#ifndef TYPEREG_PADDING_H
#define TYPEREG_PADDING_H

#include "typereg_kinds.h"

#if defined(__GNUC__) && defined(__has_builtin)
#if __has_builtin(__builtin_clear_padding)
#include <string.h>

/* `probe` is a struct of ones whose padding has been cleared, or NULL. */
__attribute__((noinline, unused)) static TrType *tr_count_padding(TrType *type, const unsigned char *probe, size_t size) {
    size_t padding = 0;
    for (size_t index = 0; probe && index < size; index++)
        padding += !probe[index];
    if (probe)
        TrType_Register(type, TR_TP_PADDING, padding);
    return type;
}

/* TR_STRUCT has the plainer message for a type that is not trivial. */
#ifdef __cplusplus
#define TR_IF_TRIVIAL_(given) typename std::conditional<__is_trivial(given), given, char>::type
#else
#define TR_IF_TRIVIAL_(given) given
#endif

/* A larger struct is not put on the stack. */
#define TR_FITS_(type) (sizeof(type) <= 16384)
#define TR_PROBE_(type, builder)                                                                                \
    __extension__({                                                                                             \
        unsigned char tr_probe[TR_FITS_(type) ? sizeof(type) : 1] __attribute__((aligned(TR_ALIGNOF_(type))));  \
        TrType *tr_builder = builder;                                                                           \
        memset(tr_probe, 0xff, sizeof tr_probe);                                                                \
        if (TR_FITS_(type))                                                                                     \
            __builtin_clear_padding((TR_IF_TRIVIAL_(type) *)(void *)tr_probe);                                  \
        tr_count_padding(tr_builder, TR_FITS_(type) ? tr_probe : NULL, sizeof tr_probe);                        \
    })

/* A probe in TR_STRUCT itself would keep that out of static tables. So the type is taken from a third and last argument
 * that is spelled `TR_STRUCT(type)`. Each ## keeps it from being expanded first. */
#define TrType_Setup(module, ...)                                                                      \
    TR_SIXTH_(~, ##__VA_ARGS__, TR_UNPROBED_, TR_UNPROBED_, TR_PROBED_, TR_UNPROBED_, ~)(module, ##__VA_ARGS__)
#define TR_SIXTH_(a, b, c, d, e, f, ...) f
#define TR_UNPROBED_(...) (TrType_Setup)(__VA_ARGS__)
#define TR_PROBED_(module, name, last) TR_PROBE_IF_(TR_SEEN_##last, (TrType_Setup)(module, name, last))
#define TR_SEEN_TR_STRUCT(type) type, TR_PROBE_
#define TR_PROBE_IF_(seen, builder) TR_SECOND_(seen, TR_PICK_B_, ~)(TR_FIRST_(seen), builder)
#endif
#endif

#endif
