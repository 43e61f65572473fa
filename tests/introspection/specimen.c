/* One of everything that a tool can meet. */
#include <typereg.h>

typedef struct { int64_t total; int32_t secret; TrObject *label; double list; } Tally;
typedef struct { int64_t size; } Sized;
typedef struct { double value; } Sealed;
typedef enum { RED, GREEN } Colour;

TR_FUNCTION(double, scale, double value, double by, bool negate) { return value * (negate ? -by : by); }
TR_FUNCTION(int64_t, twice, int64_t n) { return 2 * n; }
TR_FUNCTION(TrObject *, same, TrObject *it) { return TrObject_Retain(it); }
TR_FUNCTION(TrObject *, gather, TrObject *first, TrObject *rest, const char *key, TrObject *options) {
    TrObject *all[] = {same(first), same(rest), TrObject_FromString(key ? key : ""), same(options)};
    return TrObject_NewTuple(all, 4);
}
TR_FUNCTION(void, fail, void) {
    TrErr_Set(TR_EXC_VALUE, "it failed");
}
TR_FUNCTION(const char *, echo, const char *text) { return text; }
TR_FUNCTION(Colour, paint, Colour colour) { return colour; }
TR_FUNCTION(int64_t, split, int64_t n, int64_t *rest) { return *rest = n % 10, n / 10; }
TR_FUNCTION(double, of_float, double x) { return x; }
TR_FUNCTION(int64_t, of_int, int64_t x) { return x; }
TR_FUNCTION(int64_t, of_short, int16_t x) { return x; }
TR_FUNCTION(bool, of_bool, bool x) { return x; }

TR_FUNCTION(int64_t, tally_add, Tally *self, int64_t amount) { return self->total += amount; }
TR_FUNCTION(int64_t, tally_total, const Tally *self) { return self->total; }
TR_FUNCTION(void, tally_set, Tally *self, int64_t value) { self->total = value; }
TR_FUNCTION(void, tally_iadd, Tally *self, int64_t amount) { self->total += amount; }
TR_FUNCTION(bool, tally_eq, const Tally *self, const Tally *other) { return self->total == other->total; }
TR_FUNCTION(int64_t, tally_at, const Tally *self, int64_t index) { return self->total + index; }
TR_FUNCTION(const char *, tally_named, const Tally *self, const char *name) { return (void)self, name; }
TR_FUNCTION(TrObject *, tally_empty, TrObject *cls) { return TrObject_Call(cls, NULL, 0, NULL); }
TR_FUNCTION(void, sealed_init, Sealed *self, double value, bool negate) { self->value = negate ? -value : value; }
TR_FUNCTION(void, sealed_del, Sealed *self) { self->value = 0; }
TR_FUNCTION(int64_t, sized_len, const Sized *self) { return self->size; }

static int setup(TrModule *m) {
    TrModule_RegisterDoc(m, "One of \"everything\"");
    static const TrEnumItem colours[] = {{"RED", RED}, {"GREEN", GREEN}};
    TrModule_RegisterEnum(m, "Colour", "Colour", colours, 2, 0, NULL);
    TrModule_RegisterException(m, "Failure", "ValueError", "It went wrong.");
    TrModule_RegisterConstant(m, "LIMIT", TrObject_FromInt(10));

    TrModule_RegisterFunction(m, "scale(value, /, by=2.0, *, negate=False)", TR_DEF(scale), 0,
                              "Multiply a value.\n\nArgs:\n    value: What to multiply.\n\n>>> scale(1.5)\n3.0\n");
    TrModule_RegisterFunction(m, "twice", TR_DEF(twice), 0, NULL);
    TrModule_RegisterFunction(m, "same", TR_DEF(same), 0, NULL);
    TrModule_RegisterFunction(m, "gather(first: list[int] | None, *rest: str, key: str | None = None, **options: float)"
                              " -> tuple", TR_DEF(gather), 0, NULL);
    TrModule_RegisterFunction(m, "fail", TR_DEF(fail), 0, NULL);
    TrModule_RegisterFunction(m, "echo(text='\"\\'\\\\\\n\\r\\u2028é\"\"\"')", TR_DEF(echo), 0,
                              "\"Quoted\" \"\"\" ''' \"\"\"\"\" C:\\new\\\nimport os\r\x1b[31m é\n  indented \\\"");
    TrModule_RegisterFunction(m, "paint(colour: Colour = Colour.GREEN) -> Colour", TR_DEF(paint), 0, "Ends in \\");
    TrModule_RegisterFunction(m, "split(n) -> tuple[int, int]", TR_DEF(split), 0, NULL);
    TrModule_RegisterFunction(m, "pick", TR_DEF(of_float), 0, "Of a float.");
    TrModule_RegisterFunction(m, "pick", TR_DEF(of_short), 0, NULL);
    TrModule_RegisterFunction(m, "pick", TR_DEF(of_int), 0, NULL);
    TrModule_RegisterFunction(m, "pick", TR_DEF(of_bool), 0, "Of a bool.");
    /* These two hide names that a stub needs. */
    TrModule_RegisterFunction(m, "overload(it: Callable[[int], str] | Literal['a', 1] | pathlib.Path | io.BytesIO)",
                              TR_DEF(same), 0, NULL);
    TrModule_RegisterFunction(m, "property(it: Optional[Buffer] = None) -> Any", TR_DEF(same), 0, NULL);

    TrType *tally = TrType_Setup(m, "Tally", TR_STRUCT(Tally));
    TrType_Register(tally, TR_TP_DOC, "A running total.");
    TrType_Register(tally, TR_TP_FLAGS, TR_TYPE_WEAKREF | TR_TYPE_DICT);
    TrType_Register(tally, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_REPR);
    TrType_RegisterMember(tally, "total = 0", TR_FIELD(Tally, total), 0, "The sum so far.");
    TrType_RegisterMember(tally, "secret", TR_FIELD(Tally, secret), TR_PRIVATE, NULL);
    TrType_RegisterMember(tally, "label: str = ''", TR_FIELD(Tally, label), TR_READONLY | TR_KEYWORD_ONLY, NULL);
    TrType_RegisterMember(tally, "list = 0.0", TR_FIELD(Tally, list), TR_KEYWORD_ONLY, NULL);
    TrType_RegisterMethod(tally, "add(self, amount=1)", TR_DEF(tally_add), 0, "Add to it.\n\n>>> Tally(1).add()\n2\n");
    TrType_RegisterMethod(tally, "__iadd__", TR_DEF(tally_iadd), 0, NULL);
    TrType_RegisterMethod(tally, "__eq__", TR_DEF(tally_eq), 0, NULL);
    TrType_RegisterMethod(tally, "__getitem__(self, index, /)", TR_DEF(tally_at), 0, NULL);
    TrType_RegisterMethod(tally, "find", TR_DEF(tally_at), 0, "By number.");
    TrType_RegisterMethod(tally, "find", TR_DEF(tally_named), 0, "By name.");
    TrType_RegisterMethod(tally, "empty(cls) -> Tally", TR_DEF(tally_empty), TR_CLASS_METHOD, NULL);
    TrType_RegisterMethod(tally, "twice", TR_DEF(twice), TR_STATIC_METHOD, NULL);
    TrType_RegisterMethod(tally, "int(it: list[int]) -> list[int]", TR_DEF(same), TR_STATIC_METHOD, NULL);
    TrType_RegisterProperty(tally, "level", TR_DEF(tally_total), TR_DEF(tally_set), "The total again.");
    TrType_RegisterProperty(tally, "Colour", TR_DEF(tally_total), NULL, NULL);
    TrType_RegisterConstant(tally, "START", TrObject_FromInt(0));
    TrType_Ready(&tally);

    TrType *sealed = TrType_Setup(m, "Sealed", TR_STRUCT(Sealed));
    TrType_Register(sealed, TR_TP_FLAGS, TR_TYPE_FINAL);
    TrType_Register(sealed, TR_TP_DERIVE, TR_DERIVE_CLOSE);
    TrType_RegisterMethod(sealed, "__init__(self, value, *, negate=False)", TR_DEF(sealed_init), 0, NULL);
    TrType_RegisterMethod(sealed, "__del__", TR_DEF(sealed_del), 0, NULL);
    TrType_Ready(&sealed);

    TrType *sized = TrType_Setup(m, "Box", TR_STRUCT(Sized));
    TrType_RegisterPythonBase(sized, "collections.abc.Sized");
    TrType_Register(sized, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_ORDER | TR_DERIVE_HASH | TR_DERIVE_PICKLE);
    TrType_RegisterMember(sized, "size", TR_FIELD(Sized, size), TR_READONLY, NULL);
    TrType_RegisterMethod(sized, "__len__", TR_DEF(sized_len), 0, NULL);
    TrType_Ready(&sized);

    TrType *bare = TrType_Setup(m, "Bare", TR_NO_STRUCT);
    return TrType_Ready(&bare);
}

TR_MODULE(specimen, setup, TR_MODULE_THREAD_SAFE)
