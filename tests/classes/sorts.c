/* The same classes in each sort that takes a path of its own through calls, slots and members. */
#include "../support/common.h"

#define INTEGERS(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)

/* A class for each integer type answers with `bits` as that type. */
typedef struct { uint64_t bits; bool fails; } Answer;

static uint64_t bits_of(const Answer *self) {
    if (self->fails)
        TrErr_Set(TR_EXC_KEY, "as asked");
    return self->bits;
}

#define ANSWER(type) TR_FUNCTION(type, answer_##type, const Answer *self) { return (type)bits_of(self); }
INTEGERS(ANSWER)
TR_FUNCTION(bool, answer_truth, const Answer *self) { return bits_of(self) & 1; }
TR_FUNCTION(double, answer_real, const Answer *self) { return (double)bits_of(self); }
TR_FUNCTION(const char *, answer_text, const Answer *self) { return bits_of(self) & 1 ? "odd" : "even"; }
TR_FUNCTION(uint64_t, answer_call, const Answer *self, uint8_t a, uint8_t b) { return bits_of(self) ^ (a * 256u + b); }
TR_FUNCTION(void, answer_update, Answer *self, uint8_t operand) { self->bits = bits_of(self) ^ operand; }
TR_FUNCTION(void, answer_del, Answer *self) { (void)self; }

#define FIELD(type) type of_##type;
typedef struct { INTEGERS(FIELD) } Widths;
TR_FUNCTION(void, widths_del, Widths *self) { (void)self; }

/* It has no method, so its attributes are found with no look-up on the class. */
typedef struct { int64_t number; TrObject *text; } Record;
TR_FUNCTION(void, record_del, Record *self) { (void)self; }

/* Its memory is freed as it is closed, so a checker sees any later use. */
typedef struct { int64_t *cell; } Cell;
TR_FUNCTION(void, cell_init, Cell *self, int64_t value) {
    if ((self->cell = malloc(sizeof value)))
        *self->cell = value;
}
TR_FUNCTION(void, cell_del, TrCall *call, Cell *self) { free(self->cell), self->cell = NULL, tell(call, "destroyed"); }

static int64_t sum(const Cell *first, const Cell *second, const Cell *third, TrObject *callback) {
    if (callback != TR_NONE)
        TrObject_Release(TrObject_Call(callback, NULL, 0, NULL));
    return *first->cell + (second ? *second->cell : 0) + (third ? *third->cell : 0);
}
TR_FUNCTION(int64_t, cell_two, const Cell *self, const Cell *other, TrObject *callback) {
    return sum(self, other, NULL, callback);
}
TR_FUNCTION(int64_t, cell_three, const Cell *self, const Cell *other, const Cell *third, TrObject *callback) {
    return sum(self, other, third, callback);
}
TR_FUNCTION(void, cell_iadd, Cell *self, const Cell *other) { *self->cell += *other->cell; }

typedef struct { const char *name; uint32_t flags; bool has_destructor; } Sort;

static char *filled(const char *format, const char *word) {
    static char text[200];
    return snprintf(text, sizeof text, format, word, word), text;
}

static TrType *sorted(TrModule *module, Sort sort, const char *name, const char *c, size_t size, size_t alignment) {
    char full[40];
    snprintf(full, sizeof full, "%s%s", sort.name, name);
    return begin(TrType_Setup(module, full, c, size, alignment), sort.flags, TR_DERIVE_INIT);
}

static void add_answer(TrModule *module, Sort sort, const char *name, const TrFunctionDef *answer) {
    const char *integers[] = {"len", "hash", "index", "int", "neg", "pos", "abs", "invert"};
    const char *updates[] = {"add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"};
    TrType *type = sorted(module, sort, name, TR_STRUCT(Answer));
    MEMBER(Answer, bits, "", 0), MEMBER(Answer, fails, " = False", 0);
    for (size_t i = 0; i < TR_COUNT(integers); i++)
        TrType_RegisterMethod(type, filled("__%s__", integers[i]), answer, 0, NULL);
    for (size_t i = 0; i < TR_COUNT(updates); i++)
        METHOD(filled("__i%s__", updates[i]), answer_update, 0);
    METHOD("__bool__", answer_truth, 0), METHOD("__float__", answer_real, 0);
    METHOD("__repr__", answer_text, 0), METHOD("__str__", answer_text, 0);
    METHOD("__call__(self, a, b=2)", answer_call, 0);
    if (sort.has_destructor)
        METHOD("__del__", answer_del, 0);
    READY();
}

static void add_sort(TrModule *module, Sort sort) {
#define ADD_ANSWER(type) add_answer(module, sort, "_" #type, TR_DEF(answer_##type));
    INTEGERS(ADD_ANSWER)

    TrType *type = sorted(module, sort, "Widths", TR_STRUCT(Widths));
#define ADD_MEMBER(c) TrType_RegisterMember(type, #c " = 1", TR_FIELD(Widths, of_##c), 0, NULL);
    INTEGERS(ADD_MEMBER)
    if (sort.has_destructor)
        METHOD("__del__", widths_del, 0);
    READY();

    type = sorted(module, sort, "Record", TR_STRUCT(Record));
    MEMBER(Record, number, " = 1", 0), MEMBER(Record, text, ": str | None = None", 0);
    if (sort.has_destructor)
        METHOD("__del__", record_del, 0);
    READY();

    type = begin(TrType_Setup(module, filled("%sCell", sort.name), TR_STRUCT(Cell)), sort.flags, TR_DERIVE_CLOSE);
    METHOD("__init__", cell_init, 0), METHOD("__del__", cell_del, 0);
    METHOD(filled("two(self, other: %sCell | None = None, callback=None)", sort.name), cell_two, 0);
    METHOD(filled("three(self, other: %sCell, third: %sCell | None, callback=None)", sort.name), cell_three, 0);
    METHOD(filled("__iadd__(self, other: %sCell)", sort.name), cell_iadd, 0);
    READY();
}

TR_FUNCTION(TrObject *, fall_back, TrObject *self, TrObject *name) { return (void)self, TrObject_Retain(name); }
TR_FUNCTION(void, refuse, TrObject *self, TrObject *name, TrObject *value) {
    (void)self, (void)value, TrErr_SetObject(TR_EXC_KEY, name);
}

/* Registered subclasses of a record, each of which overrides something. */
static void add_heirs(TrModule *module) {
    TrType *CLASS(Record, 0, TR_DERIVE_INIT);
    MEMBER(Record, number, " = 1", 0), MEMBER(Record, text, ": str | None = None", 0);
    TrType *record = READY();
    EMPTY(Heir, 0, 0), BASE(record), READY();
    EMPTY(WithDict, TR_TYPE_DICT, 0), BASE(record), READY();
    EMPTY(FallingBack, 0, 0), BASE(record), METHOD("__getattr__", fall_back, 0), READY();
    EMPTY(Intercepting, 0, 0), BASE(record), METHOD("__getattribute__", fall_back, 0), READY();
    EMPTY(Refusing, 0, 0), BASE(record), METHOD("__setattr__", refuse, 0), READY();
    EMPTY(Hiding, 0, 0), BASE(record), TrType_RegisterConstant(type, "number", TrObject_FromInt(7)), READY();
}

static int setup(TrModule *module) {
    Sort sorts[] = {{"Plain", 0, false}, {"Pinned", 0, true}, {"Locked", TR_TYPE_LOCK, false}, {"Mixin", TR_TYPE_MIXIN, false}};
    register_listener(module);
    for (size_t i = 0; i < TR_COUNT(sorts); i++)
        add_sort(module, sorts[i]);
    add_heirs(module);
    return 0;
}

TR_MODULE(sorts, setup, TR_MODULE_THREAD_SAFE)
