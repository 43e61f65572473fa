/* How TR_CALLBACK writes its function. Nothing here is for direct use.
 *
 * That function must name its parameters, and the preprocessor cannot find the name in `void *data`. So the author puts
 * a comma before each. */
#ifndef TYPEREG_CALLBACK_H
#define TYPEREG_CALLBACK_H

#include "typereg_kinds.h"

#define TR_CALLBACK_(result, name, function, prototype, definition, ...)                                       \
    static result function(TR_PAIRS_(TR_DECLARE_, __VA_ARGS__));                                               \
    TR_PROTOTYPE_(result, name, prototype, TR_PAIRS_(TR_DECLARE_, __VA_ARGS__));                               \
    static TrCallbackDef definition = {sizeof(TrCallbackDef), {0, 0}, (void (*)(void))function, &prototype};   \
    static result function(TR_PAIRS_(TR_DECLARE_, __VA_ARGS__)) {                                              \
        const void *tr_args[] = {TR_PAIRS_(TR_ADDRESS_, __VA_ARGS__)};                                         \
        TR_IF_VOID_(result)(char, result) tr_result;                                                           \
        TrCallback_Run(&definition, tr_args, &tr_result);                                                      \
        return TR_IF_VOID_(result)(, tr_result);                                                               \
    }                                                                                                          \
    struct tr_semicolon
#define TR_PROTOTYPE_(...) TR_ID_(TR_PROTOTYPE_2_(__VA_ARGS__))
#define TR_PROTOTYPE_2_(result, name, prototype, ...) \
    TR_DESCRIPTOR_(result, NULL, prototype, #result " " #name "(" #__VA_ARGS__ ")", __VA_ARGS__)

#define TR_DECLARE_(type, name) type name
#define TR_DECLARE_NONE_ void
#define TR_ADDRESS_(type, name) &name
#define TR_ADDRESS_NONE_ NULL

/* TR_PAIRS_(m, a, b, c, d) is `m(a, b), m(c, d)`. */
#define TR_PAIRS_(m, ...) TR_PAIRS_OF_(TR_LENGTH_(__VA_ARGS__), m, __VA_ARGS__)
#define TR_PAIRS_OF_(n, m, ...) TR_PAIRS_OF_2_(n, m, __VA_ARGS__)
#define TR_PAIRS_OF_2_(n, m, ...) TR_ID_(TR_PAIRS_##n##_(m, __VA_ARGS__))
#define TR_PAIRS_1_(m, only) m##NONE_
#define TR_PAIRS_2_(m, type, name) m(type, name)
#define TR_PAIRS_4_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_2_(m, __VA_ARGS__))
#define TR_PAIRS_6_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_4_(m, __VA_ARGS__))
#define TR_PAIRS_8_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_6_(m, __VA_ARGS__))
#define TR_PAIRS_10_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_8_(m, __VA_ARGS__))
#define TR_PAIRS_12_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_10_(m, __VA_ARGS__))
#define TR_PAIRS_14_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_12_(m, __VA_ARGS__))
#define TR_PAIRS_16_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_14_(m, __VA_ARGS__))
#define TR_PAIRS_18_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_16_(m, __VA_ARGS__))
#define TR_PAIRS_20_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_18_(m, __VA_ARGS__))
#define TR_PAIRS_22_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_20_(m, __VA_ARGS__))
#define TR_PAIRS_24_(m, type, name, ...) m(type, name), TR_ID_(TR_PAIRS_22_(m, __VA_ARGS__))

#endif
