// Types with lifetimes, and a throw from every kind of callback.
#include <typereg.h>

#include <any>
#include <complex>
#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <thread>

namespace {

struct Own : std::out_of_range {
    using std::out_of_range::out_of_range;
};

#define THROWS(type) {#type, [] { throw std::type("thrown"); }}
const std::map<std::string, void (*)()> throwers = {
    THROWS(domain_error), THROWS(invalid_argument), THROWS(length_error), THROWS(range_error),
    THROWS(out_of_range), THROWS(overflow_error),   THROWS(underflow_error), THROWS(logic_error),
    THROWS(runtime_error), THROWS(ios_base::failure),
    {"bad_alloc", [] { throw std::bad_alloc(); }},
    {"bad_typeid", [] { throw std::bad_typeid(); }},
    {"bad_any_cast", [] { std::any_cast<int>(std::any()); }},
    {"subclass", [] { throw Own("thrown"); }},
    {"filesystem_error", [] { (void)std::filesystem::file_size("no such file"); }},
    {"latin-1", [] { throw std::system_error(EACCES, std::generic_category(), "caf\xe9"); }},
    {"int", [] { throw 42; }},
};

TR_FUNCTION(TrObject *, fail, const char *how) { return throwers.at(how)(), nullptr; }

// The one callback that throws.
std::string chosen;
TR_FUNCTION(void, throw_in, const char *place) { chosen = place; }
void pass(const char *place) {
    if (chosen == place)
        throw std::invalid_argument(place);
}

// A list points into itself, so it survives neither zeroing nor a move of its bytes.
int64_t alive;
struct Path {
    std::list<std::string> steps{"root"};
    Path() { ++alive; }
    Path(const Path &other) : steps(other.steps) { ++alive; }
    ~Path() { --alive; }
};
using Released = Path;
using Complex = std::complex<double>;
using Pair = int[2];

TR_FUNCTION(int64_t, count_alive, void) { return alive; }
TR_FUNCTION(Path, extend, const Path *path) {
    Path longer = *path;
    pass("function");
    longer.steps.push_back("leaf");
    return longer;
}
TR_FUNCTION(Released, copy_released, const Released *path) { return pass("function"), *path; }
TR_FUNCTION(Complex, square, const Complex *z) { return *z * *z; }
__extension__ typedef double _Complex Builtin;
TR_FUNCTION(Builtin, cube, Builtin z) { return z * z * z; }
TR_FUNCTION(int, second, Pair *pair) { return (*pair)[1]; }

bool path_from_python(TrObject *object, void *value, void *) {
    TrText text;
    pass("from_python");
    return TrObject_AsText(object, &text) && (static_cast<Path *>(value)->steps.emplace_back(text.data), true);
}

TrObject *path_to_python(const void *value, void *separator) {
    pass("to_python");
    std::string joined;
    for (const auto &step : static_cast<const Path *>(value)->steps)
        joined += static_cast<char *>(separator) + step;
    return TrObject_FromString(joined.c_str());
}

void path_release(void *value, void *) { static_cast<Path *>(value)->~Path(), pass("release"); }

struct Box {
    const int zero;
    char byte;
};
TR_FUNCTION(void, box_init, Box *) { pass("__init__"); }
TR_FUNCTION(void, box_del, Box *) { pass("__del__"); }
TR_FUNCTION(size_t, box_len, const Box *) { return pass("__len__"), 0; }
TR_FUNCTION(int, box_get, const Box *self) { return pass("getter"), self->zero; }
TR_FUNCTION(void, box_set, Box *, int) { pass("setter"); }
TR_FUNCTION(void, box_buffer, Box *self, TrView *view) {
    pass("__buffer__");
    view->data = &self->byte, view->item_size = 1;
}

// Ends a thread from inside a thunk, as CPython may at shutdown.
TR_FUNCTION(void, leave, void) { pthread_exit(nullptr); }
TR_FUNCTION(void, leave_a_thread, void) { std::thread(TR_DEF(leave)->thunk, nullptr, nullptr, nullptr).join(); }

int setup(TrModule *module) {
    static char slash[] = "/", dot[] = ".";
    TrModule_RegisterCleanup(module, [](void *place) { pass(static_cast<char *>(place)); }, dot);
    TrConverterDef path = {sizeof path, path_from_python, path_to_python, nullptr, slash};
    TrModule_RegisterConverter(module, "str", TR_STRUCT(Path), &path);
    path.release = path_release, path.data = dot;
    TrModule_RegisterConverter(module, "str", TR_STRUCT(Released), &path);
    TrConverterDef imaginary = {
        sizeof imaginary, [](TrObject *, void *value, void *) { return static_cast<Complex *>(value)->imag(3), true; },
        [](const void *value, void *) { return TrObject_FromFloat(static_cast<const Complex *>(value)->real()); },
        nullptr, nullptr};
    TrModule_RegisterConverter(module, "float", TR_STRUCT(Complex), &imaginary);
    TrConverterDef pair = {
        sizeof pair, [](TrObject *, void *value, void *) { return static_cast<int *>(value)[1] += 5, true; },
        nullptr, nullptr, nullptr};
    TrModule_RegisterConverter(module, "object", TR_STRUCT(Pair), &pair);

#define ADD(name) TrModule_RegisterFunction(module, #name, TR_DEF(name), 0, nullptr)
    ADD(fail), ADD(throw_in), ADD(count_alive), ADD(extend), ADD(copy_released), ADD(square), ADD(second);
    ADD(leave_a_thread), ADD(cube);
    TrModule_RegisterFunction(module, "fail_without_gil", TR_DEF(fail), TR_RELEASE_GIL, nullptr);

    TrType *box = TrType_Setup(module, "Box", TR_STRUCT(Box));
    pass("setup");
    TrType_RegisterMethod(box, "__init__", TR_DEF(box_init), 0, nullptr);
    TrType_RegisterMethod(box, "__del__", TR_DEF(box_del), 0, nullptr);
    TrType_RegisterMethod(box, "__len__", TR_DEF(box_len), 0, nullptr);
    TrType_RegisterMethod(box, "__buffer__", TR_DEF(box_buffer), 0, nullptr);
    TrType_RegisterProperty(box, "zero", TR_DEF(box_get), TR_DEF(box_set), nullptr);
    return TrType_Ready(&box);
}

} // namespace

TR_MODULE(cpp_subject, setup, 0)
