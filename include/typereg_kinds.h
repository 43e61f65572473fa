/* How the macros of typereg.h have the compiler describe a declaration. Nothing here is for direct use.
 *
 * A parameter such as `const Vec *self` cannot be taken apart by the preprocessor. But `void (*)(const Vec *self)` is
 * a type, which C's _Generic and C++'s templates can both tell from others. */
#ifndef TYPEREG_KINDS_H
#define TYPEREG_KINDS_H

#include "typereg_api.h"

/* A mistake is then shown at the author's line, with no trail through these macros. */
#if defined(__GNUC__) && !defined(TR_CHECK_MACROS_)
#pragma GCC system_header
#endif

#define TR_SIGNED_(type) (sizeof(type) == 2 ? TR_KIND_INT16 : sizeof(type) == 4 ? TR_KIND_INT32 : TR_KIND_INT64)
#define TR_UNSIGNED_(type) (TR_SIGNED_(type) + TR_KIND_UINT8 - TR_KIND_INT8)

/* By C's fundamental types, since the fixed-width names stand for different ones from platform to platform. Each row
 * is a short name, the type, its kind and its place in a TrValue. */
#define TR_VALUE_TYPES_(m)                                                  \
    m(b, bool, TR_KIND_BOOL, integer)                                       \
    m(c, char, TR_KIND_CHAR, integer)                                       \
    m(sc, signed char, TR_KIND_INT8, integer)                               \
    m(uc, unsigned char, TR_KIND_UINT8, natural)                            \
    m(s, short, TR_SIGNED_(short), integer)                                 \
    m(us, unsigned short, TR_UNSIGNED_(short), natural)                     \
    m(i, int, TR_SIGNED_(int), integer)                                     \
    m(ui, unsigned, TR_UNSIGNED_(int), natural)                             \
    m(l, long, TR_SIGNED_(long), integer)                                   \
    m(ul, unsigned long, TR_UNSIGNED_(long), natural)                       \
    m(ll, long long, TR_SIGNED_(long long), integer)                        \
    m(ull, unsigned long long, TR_UNSIGNED_(long long), natural)            \
    m(f, float, TR_KIND_FLOAT, real)                                        \
    m(d, double, TR_KIND_DOUBLE, real)                                      \
    m(t, TrText, TR_KIND_TEXT, text)                                        \
    m(y, TrBytes, TR_KIND_BYTES, bytes)

/* The same for the types that lie in a TrValue as they do in memory. MSVC has no `_Complex`. */
#if defined(__GNUC__) || defined(__clang__)
__extension__ typedef float _Complex tr_complex_float;
__extension__ typedef double _Complex tr_complex_double;
#define TR_COPIED_TYPES_(m) m(cf, tr_complex_float, TR_KIND_COMPLEX_FLOAT, ~) m(cd, tr_complex_double, TR_KIND_COMPLEX_DOUBLE, ~)
#define TR_COPIED_KIND_CASES_ tr_vcf: tr_kvcf, tr_pcf: tr_kpcf, tr_qcf: tr_kqcf, tr_vcd: tr_kvcd, tr_pcd: tr_kpcd, tr_qcd: tr_kqcd,
#define TR_COPIED_ARGUMENT_CASES_ tr_vcf: tr_as_cf, tr_vcd: tr_as_cd,
#else
#define TR_COPIED_TYPES_(m)
#define TR_COPIED_KIND_CASES_
#define TR_COPIED_ARGUMENT_CASES_
#endif
#define TR_COPY_(type, value) type copy; __builtin_memcpy(&copy, value, sizeof copy); return copy;

#ifdef __cplusplus
#include "typereg_cpp.h"

extern "C++" {
template <class T, bool = std::is_enum<T>::value> struct tr_type {
    static constexpr uint8_t kind = TR_KIND_OTHER;
    template <class Parameter = T> static Parameter from(const TrValue &) {
        static_assert(!sizeof(Parameter), "typereg: a parameter cannot be a reference or a class by value; take a pointer");
    }
};
template <class T> struct tr_type<T, true> {
    typedef typename std::underlying_type<T>::type underlying;
    static constexpr uint8_t kind = tr_type<underlying>::kind;
    static T from(const TrValue &value) { return static_cast<T>(tr_type<underlying>::from(value)); }
};
template <class T> struct tr_type<T *, false> {
    static constexpr uint8_t target = tr_type<typename std::remove_const<T>::type>::kind;
    static constexpr uint8_t kind = target == TR_KIND_OTHER || target >= TR_KIND_POINTER
                                        ? TR_KIND_OTHER
                                        : target | (std::is_const<T>::value ? TR_KIND_CONST_POINTER : TR_KIND_POINTER);
    static T *from(const TrValue &value) { return (T *)value.pointer; }
};
template <size_t size> struct tr_type<char[size], false> {
    static constexpr uint8_t kind = TR_KIND_CHAR_ARRAY;
};
template <> struct tr_type<void> {
    static constexpr uint8_t kind = TR_KIND_VOID;
};
#define TR_SPECIALISE_AS_(type, code, reading)             \
    template <> struct tr_type<type> {                     \
        static constexpr uint8_t kind = code;              \
        static type from(const TrValue &value) { reading } \
    };
#define TR_SPECIALISE_(name, type, code, place) TR_SPECIALISE_AS_(type, code, return (type)value.place;)
#define TR_SPECIALISE_COPIED_(name, type, code, place) TR_SPECIALISE_AS_(type, code, TR_COPY_(type, &value))
TR_VALUE_TYPES_(TR_SPECIALISE_)
TR_COPIED_TYPES_(TR_SPECIALISE_COPIED_)
TR_SPECIALISE_(o, TrObject *, TR_KIND_OBJECT, pointer)
template <class Function> struct tr_parameter : tr_type<void> {};
template <class T> struct tr_parameter<void(T)> : tr_type<T> {};
}

#define TR_KIND_(index, declaration) tr_parameter<void(declaration)>::kind
#define TR_ARGUMENT_(index, declaration) tr_parameter<void(declaration)>::from(tr_args[index])
#define TR_FIELD_KIND_(type, field) \
    (tr_type<decltype(type::field)>::kind | (std::is_enum<decltype(type::field)>::value ? TR_KIND_ENUM : 0))
#define TR_CHECK_PROTOTYPE_(result, name, ...) \
    static_assert(sizeof(static_cast<result (*)(__VA_ARGS__)>(&name)) > 0, "not the prototype of " #name);
#define TR_ALIGNOF_ alignof
#define TR_ALIGNED_
#define TR_LINKAGE_ extern "C"

#else

/* Short names keep each expansion, and so the time to compile, small. */
#define TR_NAME_TYPES_(name, type, code, place)                                  \
    typedef void (*tr_v##name)(type), (*tr_p##name)(type *), (*tr_q##name)(const type *); \
    enum { tr_kv##name = code, tr_kp##name = code | TR_KIND_POINTER, tr_kq##name = code | TR_KIND_CONST_POINTER };
TR_VALUE_TYPES_(TR_NAME_TYPES_)
TR_COPIED_TYPES_(TR_NAME_TYPES_)
TR_NAME_TYPES_(v, void, TR_KIND_VOID, pointer)
TR_NAME_TYPES_(o, TrObject *, TR_KIND_OBJECT, pointer)
#define TR_FIELD_CASE_(name, type, code, place) type *: tr_kv##name,
#define TR_READER_(name, type, code, place) \
    static inline type tr_as_##name(const TrValue *value) { return TR_CAST_##place(type) value->place; }
#define TR_CAST_integer(type) (type)
#define TR_CAST_natural(type) (type)
#define TR_CAST_real(type) (type)
#define TR_CAST_text(type)
#define TR_CAST_bytes(type)
TR_VALUE_TYPES_(TR_READER_)
#define TR_COPIER_(name, type, code, place) static inline type tr_as_##name(const TrValue *value) { TR_COPY_(type, value) }
TR_COPIED_TYPES_(TR_COPIER_)
/* Its name is what a compiler shows when a parameter is a struct by value. */
typedef void *typereg_needs_a_pointer_to_this_type;
static inline typereg_needs_a_pointer_to_this_type tr_as_pointer(const TrValue *value) { return value->pointer; }

/* A case for each row of TR_VALUE_TYPES_. To expand that for every parameter would add a tenth to a whole build. */
#define TR_KIND_CASES_ \
    tr_vb: tr_kvb, tr_pb: tr_kpb, tr_qb: tr_kqb, tr_vc: tr_kvc, tr_pc: tr_kpc, tr_qc: tr_kqc, \
    tr_vsc: tr_kvsc, tr_psc: tr_kpsc, tr_qsc: tr_kqsc, tr_vuc: tr_kvuc, tr_puc: tr_kpuc, tr_quc: tr_kquc, \
    tr_vs: tr_kvs, tr_ps: tr_kps, tr_qs: tr_kqs, tr_vus: tr_kvus, tr_pus: tr_kpus, tr_qus: tr_kqus, \
    tr_vi: tr_kvi, tr_pi: tr_kpi, tr_qi: tr_kqi, tr_vui: tr_kvui, tr_pui: tr_kpui, tr_qui: tr_kqui, \
    tr_vl: tr_kvl, tr_pl: tr_kpl, tr_ql: tr_kql, tr_vul: tr_kvul, tr_pul: tr_kpul, tr_qul: tr_kqul, \
    tr_vll: tr_kvll, tr_pll: tr_kpll, tr_qll: tr_kqll, tr_vull: tr_kvull, tr_pull: tr_kpull, tr_qull: tr_kqull, \
    tr_vf: tr_kvf, tr_pf: tr_kpf, tr_qf: tr_kqf, tr_vd: tr_kvd, tr_pd: tr_kpd, tr_qd: tr_kqd, \
    tr_vt: tr_kvt, tr_pt: tr_kpt, tr_qt: tr_kqt, tr_vy: tr_kvy, tr_py: tr_kpy, tr_qy: tr_kqy, \
    tr_vv: tr_kvv, tr_pv: tr_kpv, tr_qv: tr_kqv, tr_vo: tr_kvo, tr_po: tr_kpo, TR_COPIED_KIND_CASES_
#define TR_ARGUMENT_CASES_ \
    tr_vb: tr_as_b, tr_vc: tr_as_c, tr_vsc: tr_as_sc, tr_vuc: tr_as_uc, tr_vs: tr_as_s, tr_vus: tr_as_us, \
    tr_vi: tr_as_i, tr_vui: tr_as_ui, tr_vl: tr_as_l, tr_vul: tr_as_ul, tr_vll: tr_as_ll, tr_vull: tr_as_ull, \
    tr_vf: tr_as_f, tr_vd: tr_as_d, tr_vt: tr_as_t, tr_vy: tr_as_y, TR_COPIED_ARGUMENT_CASES_

#define TR_KIND_(index, declaration) _Generic((void (*)(declaration))0, TR_KIND_CASES_ default: TR_KIND_OTHER)
#define TR_ARGUMENT_(index, declaration) \
    _Generic((void (*)(declaration))0, TR_ARGUMENT_CASES_ default: tr_as_pointer)(tr_args + (index))
/* By its address, since an array would pass for a pointer. */
#define TR_FIELD_KIND_(type, field)                                                                       \
    (_Generic(&((type *)0)->field, TR_VALUE_TYPES_(TR_FIELD_CASE_) TR_COPIED_TYPES_(TR_FIELD_CASE_)       \
         TrObject **: tr_kvo, char **: tr_kpc, const char **: tr_kqc,                                     \
         char (*)[sizeof(((type *)0)->field)]: TR_KIND_CHAR_ARRAY, default: TR_KIND_OTHER) |              \
     TR_ENUM_KIND_(&((type *)0)->field))

/* An enum is compatible with some integer type, but unlike that type, with no other enum. */
#ifdef __GNUC__
#define TR_ENUMS_(m)                                                                                  \
    m(sc, signed char, -1) m(uc, unsigned char, 1) m(s, short, -0x100) m(us, unsigned short, 0x100)   \
    m(i, int, -0x10000) m(ui, unsigned, 0x10000) TR_WIDE_ENUMS_(m)
#ifdef __LP64__
#define TR_WIDE_ENUMS_(m) m(l, long, -0x100000000) m(ul, unsigned long, 0x100000000)
#else
#define TR_WIDE_ENUMS_(m)
#endif
#define TR_NAME_ENUM_(name, type, value) __extension__ enum __attribute__((packed)) tr_e##name { tr_ev##name = value };
TR_ENUMS_(TR_NAME_ENUM_)
#define TR_ENUM_CASE_(name, type, value) , enum tr_e##name *: 0
#define TR_INTEGER_CASE_(name, type, value) , type *: TR_KIND_ENUM
#define TR_ENUM_KIND_(address) \
    _Generic(address TR_ENUMS_(TR_ENUM_CASE_), default: _Generic(address TR_ENUMS_(TR_INTEGER_CASE_), default: 0))
#else
#define TR_ENUM_KIND_(address) 0
#endif

#define TR_CHECK_PROTOTYPE_(result, name, ...) \
    _Static_assert(_Generic(&name, result (*)(__VA_ARGS__): 1, default: 0), "not the prototype of " #name);
#define TR_ALIGNOF_ _Alignof
/* Left to itself, a compiler pads each descriptor out to a wider boundary. */
#define TR_ALIGNED_ _Alignas(TrFunctionDef)
#define TR_LINKAGE_
#define TR_STRUCT_NAME_(type, text) text
#define TR_SETUP_(setup) setup
#define TR_STORE_(result) *(result *)tr_result =
#define TR_GUARDED_(statement, otherwise) statement;

#endif

#ifdef _WIN32
#define TR_EXPORT_ TR_LINKAGE_ __declspec(dllexport)
#else
#define TR_EXPORT_ TR_LINKAGE_ __attribute__((visibility("default")))
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define TR_PRINTF_ __attribute__((format(printf, 2, 3)))
#else
#define TR_PRINTF_
#endif

/* The declaration as it was written and, if macros make a difference, as the compiler reads it. */
#ifdef __GNUC__
#define TR_DECLARATION_(written, read) (__extension__(__builtin_strcmp(written, read) ? written ";" read : written))
#else
#define TR_DECLARATION_(written, read) written ";" read
#endif

/* ISO C has no conversion from `void *` to a function pointer, which every platform of CPython's needs all the same. */
#if defined(__GNUC__) || defined(__clang__)
#define TR_EXTENSION_ __extension__
#else
#define TR_EXTENSION_
#endif

/* The thunk and the descriptor. */
#define TR_DESCRIBE_(result, name, thunk, descriptor, text, ...)                                          \
    static void thunk(TrCall *tr_call, const TrValue *tr_args, void *tr_result) {                         \
        (void)tr_call, (void)tr_args, (void)tr_result;                                                    \
        TR_GUARDED_(TR_IF_VOID_(result)(, TR_STORE_(result)) (TR_EXTENSION_                               \
            (name)(TR_IF_VOID_(TR_FIRST_(__VA_ARGS__))(TR_NOTHING_, TR_EACH_)(TR_ARGUMENT_, __VA_ARGS__))), \
            TR_IF_VOID_(result)(, TR_RESET_(result)))                                                     \
    }                                                                                                     \
    TR_DESCRIPTOR_(result, thunk, descriptor, TR_DECLARATION_(text, #result " " #name "(" #__VA_ARGS__ ")"), __VA_ARGS__)
#define TR_DESCRIPTOR_(result, thunk, descriptor, text, ...)                                              \
    static const TR_ALIGNED_ TrFunctionDef descriptor = {                                                 \
        sizeof(TrFunctionDef), TR_IF_VOID_(TR_FIRST_(__VA_ARGS__))(0, TR_LENGTH_(__VA_ARGS__)), TR_KIND_(0, result), \
        {TR_EACH_(TR_KIND_, __VA_ARGS__)}, TR_IF_VOID_(result)(0, sizeof(result)), __LINE__, __FILE__,      \
        text, thunk, NULL, NULL}

/* TR_IF_VOID_(type)(a, b) is `a` for `void`, and `b` for anything else, `void *` and `void (*)(int)` too. */
#define TR_IF_VOID_(type) TR_IF_VOID_2_(type)
#define TR_IF_VOID_2_(type) TR_SECOND_(TR_VOID_##type(), TR_PICK_B_, ~)
#define TR_VOID_void TR_VOID_FOUND_
#define TR_VOID_FOUND_(...) TR_VOID_ALONE_ __VA_ARGS__()
#define TR_VOID_ALONE_() ~, TR_PICK_A_
#define TR_PICK_A_(a, b) a
#define TR_PICK_B_(a, b) b

/* TR_ID_ also makes MSVC's older preprocessor spread __VA_ARGS__ over several parameters. */
#define TR_ID_(...) __VA_ARGS__
#define TR_NOTHING_(...)
#define TR_FIRST_(...) TR_ID_(TR_FIRST_2_(__VA_ARGS__, ~))
#define TR_FIRST_2_(a, ...) a
#define TR_SECOND_(...) TR_ID_(TR_SECOND_2_(__VA_ARGS__))
#define TR_SECOND_2_(a, b, ...) b
#define TR_LENGTH_(...) TR_ID_(TR_LENGTH_2_(__VA_ARGS__, 28, 27, 26, 25, 24, 23, 22, 21, 20, 19, 18, 17, 16, 15, \
    14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, ~))
#define TR_LENGTH_2_(a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, a12, a13, a14, a15, a16, a17, a18, a19, a20, \
    a21, a22, a23, a24, a25, a26, a27, a28, n, ...) n

/* TR_EACH_(m, a, b) is `m(0, a), m(0 + 1, b)`. */
#define TR_EACH_(m, ...) TR_EACH_OF_(TR_LENGTH_(__VA_ARGS__), m, __VA_ARGS__)
#define TR_EACH_OF_(n, m, ...) TR_EACH_OF_2_(n, m, __VA_ARGS__)
#define TR_EACH_OF_2_(n, m, ...) TR_ID_(TR_EACH_##n##_(m, 0, __VA_ARGS__))
#define TR_EACH_1_(m, i, a) m(i, a)
#define TR_EACH_2_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_1_(m, i + 1, __VA_ARGS__))
#define TR_EACH_3_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_2_(m, i + 1, __VA_ARGS__))
#define TR_EACH_4_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_3_(m, i + 1, __VA_ARGS__))
#define TR_EACH_5_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_4_(m, i + 1, __VA_ARGS__))
#define TR_EACH_6_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_5_(m, i + 1, __VA_ARGS__))
#define TR_EACH_7_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_6_(m, i + 1, __VA_ARGS__))
#define TR_EACH_8_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_7_(m, i + 1, __VA_ARGS__))
#define TR_EACH_9_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_8_(m, i + 1, __VA_ARGS__))
#define TR_EACH_10_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_9_(m, i + 1, __VA_ARGS__))
#define TR_EACH_11_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_10_(m, i + 1, __VA_ARGS__))
#define TR_EACH_12_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_11_(m, i + 1, __VA_ARGS__))
#define TR_EACH_13_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_12_(m, i + 1, __VA_ARGS__))
#define TR_EACH_14_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_13_(m, i + 1, __VA_ARGS__))
#define TR_EACH_15_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_14_(m, i + 1, __VA_ARGS__))
#define TR_EACH_16_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_15_(m, i + 1, __VA_ARGS__))
#define TR_EACH_17_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_16_(m, i + 1, __VA_ARGS__))
#define TR_EACH_18_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_17_(m, i + 1, __VA_ARGS__))
#define TR_EACH_19_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_18_(m, i + 1, __VA_ARGS__))
#define TR_EACH_20_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_19_(m, i + 1, __VA_ARGS__))
#define TR_EACH_21_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_20_(m, i + 1, __VA_ARGS__))
#define TR_EACH_22_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_21_(m, i + 1, __VA_ARGS__))
#define TR_EACH_23_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_22_(m, i + 1, __VA_ARGS__))
#define TR_EACH_24_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_23_(m, i + 1, __VA_ARGS__))
#define TR_EACH_25_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_24_(m, i + 1, __VA_ARGS__))
#define TR_EACH_26_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_25_(m, i + 1, __VA_ARGS__))
#define TR_EACH_27_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_26_(m, i + 1, __VA_ARGS__))
#define TR_EACH_28_(m, i, a, ...) m(i, a), TR_ID_(TR_EACH_27_(m, i + 1, __VA_ARGS__))

#endif
