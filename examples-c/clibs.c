/* Binds functions that already exist: part of libm, and zlib's one-shot functions. Link with -lm -lz */
#include <typereg.h>

#include <math.h>
#include <zlib.h>

/* Each line is checked against the prototype in the library's own header. */
TR_BIND(double, hypot, double x, double y);
TR_BIND(double, ldexp, double x, int exponent);
TR_BIND(double, frexp, double x, int *exponent);
TR_BIND(double, modf, double x, double *whole);
TR_BIND(double, atan2, double y, double x);
TR_BIND(double, copysign, double x, double sign);
TR_BIND(double, nextafter, double x, double towards);
TR_BIND(double, fma, double x, double y, double z);
TR_BIND(double, sin, double x);
TR_BIND(double, cos, double x);
TR_BIND(double, tanh, double x);
TR_BIND(double, erf, double x);
TR_BIND(double, cbrt, double x);
TR_BIND(double, fabs, double x);
TR_BIND(long long, llround, double x);

TR_BIND(const char *, zlibVersion, void);
TR_BIND(uLong, compressBound, uLong size);

/* Where Python should see another order or an exception, a few lines wrap the function. */
TR_FUNCTION(double, checked_sqrt, double x) {
    if (x < 0)
        TrErr_Format(TR_EXC_VALUE, "expected a nonnegative input, got %g", x);
    return sqrt(x);
}

TR_FUNCTION(uint32_t, checksum_crc32, const uint8_t *data, size_t size, uint32_t value) {
    return (uint32_t)crc32_z(value, data, size);
}

TR_FUNCTION(uint32_t, checksum_adler32, const uint8_t *data, size_t size, uint32_t value) {
    return (uint32_t)adler32_z(value, data, size);
}

static void raise_unless_ok(TrCall *call, int status) {
    if (status != Z_OK)
        TrErr_Format(TrCall_Lookup(call, "error"), "zlib failed with %d: %s", status, zError(status));
}

TR_FUNCTION(TrBytes, pack, TrCall *call, const Bytef *data, uLong size, int level) {
    uLongf room = compressBound(size);
    Bytef *packed = TrCall_Alloc(call, room);
    if (packed)
        raise_unless_ok(call, compress2(packed, &room, data, size, level));
    return (TrBytes){packed, room};
}

TR_FUNCTION(TrBytes, unpack, TrCall *call, const Bytef *data, uLong size, uLong limit) {
    Bytef *unpacked = TrCall_Alloc(call, limit);
    if (unpacked)
        raise_unless_ok(call, uncompress(unpacked, &limit, data, size));
    return (TrBytes){unpacked, limit};
}

static void register_libm(TrModule *module) {
    TrModule_RegisterFunction(module, "hypot", TR_DEF(hypot), 0, "Return the length of the vector (x, y).");
    TrModule_RegisterFunction(module, "ldexp(x, exponent=0, /)", TR_DEF(ldexp), 0, "Return x * 2**exponent.");
    TrModule_RegisterFunction(module, "frexp(x) -> tuple[float, int]", TR_DEF(frexp), 0, "Undo ldexp().");
    TrModule_RegisterFunction(module, "modf(x) -> tuple[float, float]", TR_DEF(modf), 0,
                              "Return the fractional and the whole part.");
    TrModule_RegisterFunction(module, "atan2", TR_DEF(atan2), 0, "Return the angle of the vector (x, y).");
    TrModule_RegisterFunction(module, "copysign", TR_DEF(copysign), 0, "Return x with another number's sign.");
    TrModule_RegisterFunction(module, "nextafter", TR_DEF(nextafter), 0, "Return the float next to x.");
    TrModule_RegisterFunction(module, "fma", TR_DEF(fma), 0, "Return x * y + z, rounded once.");
    TrModule_RegisterFunction(module, "sin", TR_DEF(sin), 0, "Return the sine.");
    TrModule_RegisterFunction(module, "cos", TR_DEF(cos), 0, "Return the cosine.");
    TrModule_RegisterFunction(module, "tanh", TR_DEF(tanh), 0, "Return the hyperbolic tangent.");
    TrModule_RegisterFunction(module, "erf", TR_DEF(erf), 0, "Return the error function.");
    TrModule_RegisterFunction(module, "cbrt", TR_DEF(cbrt), 0, "Return the cube root.");
    TrModule_RegisterFunction(module, "fabs", TR_DEF(fabs), 0, "Return the absolute value.");
    TrModule_RegisterFunction(module, "nearest", TR_DEF(llround), 0, "Round, with halves away from zero.");
    TrModule_RegisterFunction(module, "sqrt", TR_DEF(checked_sqrt), 0, "Return the square root.");
    TrModule_RegisterConstant(module, "pi", TrObject_FromFloat(acos(-1)));
}

static const TrEnumItem levels[] = {
    {"DEFAULT", Z_DEFAULT_COMPRESSION},
    {"NONE", Z_NO_COMPRESSION},
    {"FASTEST", Z_BEST_SPEED},
    {"SMALLEST", Z_BEST_COMPRESSION},
};

static void register_zlib(TrModule *module) {
    TrModule_RegisterException(module, "error", "ValueError", "zlib refused the data.");
    TrModule_RegisterEnum(module, "Level", NULL, levels, TR_COUNT(levels), 0, "How hard compress() tries.");
    TrModule_RegisterFunction(module, "zlib_version", TR_DEF(zlibVersion), 0, "Return the version of zlib.");
    TrModule_RegisterFunction(module, "compress_bound", TR_DEF(compressBound), 0,
                              "Return the most bytes that compress() makes of this many.");
    TrModule_RegisterFunction(module, "crc32(data, value=0, /)", TR_DEF(checksum_crc32), 0, "Continue a CRC-32.");
    TrModule_RegisterFunction(module, "adler32(data, value=1, /)", TR_DEF(checksum_adler32), 0,
                              "Continue an Adler-32.");
    TrModule_RegisterFunction(module, "compress(data, /, level: Level = Level.DEFAULT)", TR_DEF(pack),
                              TR_RELEASE_GIL, "Compress data into the zlib format.");
    TrModule_RegisterFunction(module, "decompress(data, /, *, limit=1 << 20)", TR_DEF(unpack), TR_RELEASE_GIL,
                              "Undo compress(). A result of more than limit bytes is an error.");
}

static int setup(TrModule *module) {
    TrModule_RegisterDoc(module, "Part of libm, and the one-shot functions of zlib.");
    register_libm(module);
    register_zlib(module);
    return 0;
}

TR_MODULE(clibs, setup, TR_MODULE_THREAD_SAFE)
