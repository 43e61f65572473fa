/* One small function for each way in which a value crosses between Python and C. */
#include <typereg.h>

#include <errno.h>
#include <stdlib.h>

TR_FUNCTION(double, total, const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

TR_FUNCTION(void, invert, uint8_t *pixels, size_t size) {
    for (size_t i = 0; i < size; i++)
        pixels[i] = (uint8_t)~pixels[i];
}

TR_FUNCTION(size_t, rows, const TrView *view) { return view->dimensions ? view->shape[0] : 1; }

TR_FUNCTION(uint64_t, divide, uint64_t a, uint64_t b, uint64_t *remainder) {
    if (b == 0) {
        TrErr_Set(TR_EXC_ZERO_DIVISION, "division by zero");
        return 0;
    }
    *remainder = a % b;
    return a / b;
}

TR_FUNCTION(double, cap, double value, const double *limit) { return limit && *limit < value ? *limit : value; }

TR_FUNCTION(const char *, greet, TrCall *call, const char *name) {
    size_t size = strlen(name) + sizeof "Hello, !";
    char *greeting = TrCall_Alloc(call, size);
    if (greeting)
        snprintf(greeting, size, "Hello, %s!", name);
    return greeting;
}

TR_FUNCTION(void, delete_file, const char *path) {
    if (remove(path) != 0)
        TrErr_SetErrno(errno, path);
}

typedef enum { NORTH, EAST, SOUTH, WEST } Heading;

static const TrEnumItem headings[] = {{"NORTH", NORTH}, {"EAST", EAST}, {"SOUTH", SOUTH}, {"WEST", WEST}};

TR_FUNCTION(Heading, turn_right, Heading heading) { return (Heading)((heading + 1) % 4); }

typedef struct {
    double real, imag;
} Complex;

static bool read_part(TrObject *object, const char *name, double *value) {
    TrObject *part = TrObject_GetAttr(object, name);
    bool is_read = TrObject_AsFloat(part, value);
    TrObject_Release(part);
    return is_read;
}

static bool complex_from_python(TrObject *object, void *value, void *data) {
    (void)data;
    Complex *number = value;
    if (read_part(object, "real", &number->real) && read_part(object, "imag", &number->imag))
        return true;
    /* With no exception raised, typereg words the TypeError or tries the next overload. */
    TrErr_Catch(TR_EXC_ATTRIBUTE);
    return false;
}

static TrObject *complex_to_python(const void *value, void *data) {
    const Complex *number = value;
    TrObject *parts[] = {TrObject_FromFloat(number->real), TrObject_FromFloat(number->imag)};
    TrObject *result = TrObject_Call(data, parts, 2, NULL);
    TrObject_Release(parts[0]);
    TrObject_Release(parts[1]);
    return result;
}

static void release(void *object) { TrObject_Release(object); }

static void register_complex(TrModule *module) {
    TrObject *builtins = TrObject_Import("builtins");
    TrObject *complex_class = TrObject_GetAttr(builtins, "complex");
    TrObject_Release(builtins);
    TrModule_RegisterCleanup(module, release, complex_class);

    TrConverterDef converter = {sizeof converter, complex_from_python, complex_to_python, NULL, complex_class};
    TrModule_RegisterConverter(module, "complex", TR_STRUCT(Complex), &converter);
}

TR_FUNCTION(int64_t, negate_int, int64_t x) {
    if (x != INT64_MIN)
        return -x;
    TrErr_Set(TR_EXC_OVERFLOW, "the result does not fit in 64 bits");
    return 0;
}

TR_FUNCTION(bool, negate_bool, bool x) { return !x; }
TR_FUNCTION(double, negate_real, double x) { return -x; }
TR_FUNCTION(Complex, negate_complex, const Complex *x) { return (Complex){-x->real, -x->imag}; }

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "One small function for each way in which a value crosses between Python and C.");
    TrModule_RegisterFunction(module, "total", TR_DEF(total), 0, "Add up a buffer of doubles.");
    TrModule_RegisterFunction(module, "invert", TR_DEF(invert), 0, "Flip every bit, in place.");
    TrModule_RegisterFunction(module, "rows", TR_DEF(rows), 0, "Return the length of the first dimension.");
    TrModule_RegisterFunction(module, "divide(a, b) -> tuple[int, int]", TR_DEF(divide), 0, "Do as divmod() does.");
    TrModule_RegisterFunction(module, "cap(value, limit: float | None = None)", TR_DEF(cap), 0, "Apply any limit.");
    TrModule_RegisterFunction(module, "greet(name='world')", TR_DEF(greet), 0, "Return a greeting.");
    TrModule_RegisterFunction(module, "delete(path: os.PathLike)", TR_DEF(delete_file), 0, "Delete a file.");

    TrModule_RegisterEnum(module, "Heading", "Heading", headings, TR_COUNT(headings), 0, "A point of the compass.");
    TrModule_RegisterFunction(module, "turn_right", TR_DEF(turn_right), 0, "Return the next heading clockwise.");

    register_complex(module);
    TrModule_RegisterFunction(module, "negate", TR_DEF(negate_bool), 0, "Return the opposite.");
    TrModule_RegisterFunction(module, "negate", TR_DEF(negate_int), 0, NULL);
    TrModule_RegisterFunction(module, "negate", TR_DEF(negate_real), 0, NULL);
    TrModule_RegisterFunction(module, "negate", TR_DEF(negate_complex), 0, NULL);
    return 0;
}

TR_MODULE(conversions, setup, TR_MODULE_THREAD_SAFE)
