/* What C++ needs beyond C: lifetimes and exceptions. Nothing here is for direct use.
 *
 * The library knows only C, so each callback gets a wrapper in the extension that no exception leaves, and that
 * constructs and destroys what the library takes for plain bytes. */
#ifndef TYPEREG_CPP_H
#define TYPEREG_CPP_H

#include "typereg_api.h"

extern "C++" {
#include <new>
#include <string.h>
#include <type_traits>

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#include <exception>
#include <stdexcept>
#include <system_error>
#include <typeinfo>

static inline void tr_raise_system_error(const std::system_error &error) {
    std::error_condition condition = error.code().default_error_condition();
    if (condition.category() != std::generic_category())
        return TrErr_Set(TrErr_Builtin("OSError"), error.what());
    TrErr_SetErrno(condition.value(), nullptr);
    TrObject *raised = TrErr_Take();
    if (TrObject *text = TrObject_FromText(error.what(), strlen(error.what()))) {
        TrObject_SetAttr(raised, "strerror", text);
        TrObject_Release(text);
    }
    /* Text that is not UTF-8 leaves the system's own words. */
    TrObject_Release(TrErr_Take());
    TrErr_Restore(raised);
}

/* Raises in Python the exception that is being handled. */
static inline void tr_raise_current() {
    /* What is no C++ exception, such as the unwinding of pthread_exit, must go on. */
    if (!std::current_exception())
        throw;
    try {
        throw;
    }
#define TR_TRANSLATE_(thrown, raised) \
    catch (const std::thrown &error) { TrErr_Set(TrErr_Builtin(#raised), error.what()); }
    TR_TRANSLATE_(bad_alloc, MemoryError)
    TR_TRANSLATE_(bad_cast, TypeError)
    TR_TRANSLATE_(bad_typeid, TypeError)
    TR_TRANSLATE_(domain_error, ValueError)
    TR_TRANSLATE_(invalid_argument, ValueError)
    TR_TRANSLATE_(length_error, ValueError)
    TR_TRANSLATE_(range_error, ValueError)
    TR_TRANSLATE_(out_of_range, IndexError)
    TR_TRANSLATE_(overflow_error, OverflowError)
    TR_TRANSLATE_(underflow_error, ArithmeticError)
    catch (const std::system_error &error) { tr_raise_system_error(error); }
    TR_TRANSLATE_(exception, RuntimeError)
    catch (...) { TrErr_Set(TrErr_Builtin("RuntimeError"), "C++ threw something that is not a std::exception"); }
}

#define TR_GUARDED_(statement, otherwise) \
    try {                                 \
        statement;                        \
    } catch (...) {                       \
        tr_raise_current();               \
        otherwise;                        \
    }
#else
#define TR_GUARDED_(statement, otherwise) statement;
#endif

namespace {

/* A result, or a converter's value, in memory that the library provides. */
template <class T> struct tr_value {
    static_assert(!std::is_reference<T>::value, "typereg: a result cannot be a reference; return by value");
    static_assert(std::is_default_constructible<T>::value || std::is_trivially_destructible<T>::value,
                  "typereg: a result or a converter's type that has a destructor needs a default constructor");
    typedef typename std::remove_cv<T>::type type;
    /* In a struct, since T may be an array. */
    struct box {
        typename std::conditional<std::is_default_constructible<T>::value, type, char>::type value;
    };
    static void construct(void *at) { ::new (memset(at, 0, sizeof(T))) box(); }
    static void destroy(void *at) { static_cast<box *>(at)->~box(); }
};

/* The name from TR_STRUCT. Only a converter takes it as it is, so every other use passes this check. */
template <class T> struct tr_struct_name {
    const char *text;
    constexpr operator const char *() const {
        static_assert(__is_trivial(T),
                      "typereg: the struct of a class or of a module's state is zeroed and copied as bytes, so it cannot "
                      "have a constructor, a destructor or a default member value; keep such a type behind a pointer");
        return text;
    }
};

/* A converter's functions, each with the author's own definition as its data. */
template <class T> struct tr_converter {
    static bool from_python(TrObject *object, void *value, void *data) {
        const TrConverterDef *own = static_cast<TrConverterDef *>(data);
        bool is_converted = false;
        TR_GUARDED_(tr_value<T>::construct(value), return false)
        TR_GUARDED_(is_converted = own->from_python(object, value, own->data), )
        if (!is_converted)
            tr_value<T>::destroy(value);
        return is_converted;
    }
    static TrObject *to_python(const void *value, void *data) {
        const TrConverterDef *own = static_cast<TrConverterDef *>(data);
        TR_GUARDED_(return own->to_python(value, own->data), return nullptr)
    }
    static void release(void *value, void *data) {
        const TrConverterDef *own = static_cast<TrConverterDef *>(data);
        TR_GUARDED_(own->release ? own->release(value, own->data) : tr_value<T>::destroy(value), )
    }
};

} // namespace

template <class T>
static inline int32_t tr_register_converter(TrModule *module, const char *annotation, tr_struct_name<T> name, size_t size,
                                            size_t alignment, const TrConverterDef *given) {
    if (!given || given->size < sizeof *given)
        return TrModule_RegisterConverter(module, annotation, name.text, size, alignment, given);
    TrConverterDef *own = new TrConverterDef(*given);
    if (TrModule_RegisterCleanup(module, [](void *data) { delete static_cast<TrConverterDef *>(data); }, own) < 0)
        return -1;
    bool releases = own->release || !std::is_trivially_destructible<T>::value;
    TrConverterDef wrapped = {sizeof wrapped, own->from_python ? &tr_converter<T>::from_python : nullptr,
                              own->to_python ? &tr_converter<T>::to_python : nullptr,
                              releases ? &tr_converter<T>::release : nullptr, own};
    return TrModule_RegisterConverter(module, annotation, name.text, size, alignment, &wrapped);
}

/* Without TR_STRUCT the type is unknown, and is taken for bytes. */
static inline int32_t tr_register_converter(TrModule *module, const char *annotation, const char *name, size_t size,
                                            size_t alignment, const TrConverterDef *given) {
    return tr_register_converter(module, annotation, tr_struct_name<char>{name}, size, alignment, given);
}

static inline int32_t tr_register_cleanup(TrModule *module, TrCleanup cleanup, void *data) {
    struct closure {
        TrCleanup cleanup;
        void *data;
        static void run(void *self) {
            closure own = *static_cast<closure *>(self);
            delete static_cast<closure *>(self);
            TR_GUARDED_(own.cleanup(own.data), )
        }
    };
    /* A cleanup runs whatever fails, so without memory it goes unwrapped. */
    closure *wrapped = cleanup ? new (std::nothrow) closure{cleanup, data} : nullptr;
    return TrModule_RegisterCleanup(module, wrapped ? closure::run : cleanup, wrapped ? wrapped : data);
}
}

#define TrModule_RegisterConverter(...) tr_register_converter(__VA_ARGS__)
#define TrModule_RegisterCleanup(...) tr_register_cleanup(__VA_ARGS__)

#define TR_STRUCT_NAME_(type, text) tr_struct_name<type>{text}
#define TR_SETUP_(setup) [](TrModule *tr_module) -> int32_t { TR_GUARDED_(return (setup)(tr_module), return -1) }
#define TR_STORE_(result) ::new (tr_result) tr_value<result>::type
/* After an exception, the library still releases the result. */
#define TR_RESET_(result) tr_value<result>::construct(tr_result)

#endif
