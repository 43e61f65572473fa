/* One of each sort of class and function, for the scenarios in this folder. */
#define _POSIX_C_SOURCE 200809L
#include <typereg.h>

#include <pthread.h>
#include <time.h>

/* Each pair of numbers adds up to 0 whenever no call is halfway. */
typedef struct { int64_t left, right; } Plain;
typedef struct { int64_t left, right; } Left;
typedef struct { int64_t up, down; TrObject *item; } Right;
typedef struct { int64_t left, right; } Locked;
typedef struct { TrObject *item, *fixed; double weight; char label[8]; } Record;
typedef struct { TrObject *item; } Hooked, Stack, Sized, Fault, Hidden;
typedef struct { TrObject *hook, *kept; int64_t *cells; } Owner;
typedef struct { TrObject *item; int64_t cells[4]; } Lender;
typedef struct { int64_t count, constructed, destroyed; TrObject *item; } State;
typedef struct { int64_t value; } Boxed, Notifier;

static void nap(void) { nanosleep(&(struct timespec){0, 1000000}, NULL); }

/* Reads and writes back slowly, so that a call which is not alone loses an update. */
static void add(volatile int64_t *number, int64_t amount) {
    int64_t before = *number;
    for (volatile int spin = 0; spin < 20; spin++) {}
    *number = before + amount;
}

static void run(TrObject *callback) { TrObject_Release(TrObject_Call(callback, NULL, 0, NULL)); }

TR_FUNCTION(void, plain_bump, Plain *self) { add(&self->left, 1), add(&self->right, -1); }
TR_FUNCTION(int64_t, plain_sum, const Plain *self) { return self->left + self->right; }
TR_FUNCTION(Plain, plain_add, const Plain *self, const Plain *other) {
    return (Plain){self->left + other->left, self->right + other->right};
}
TR_FUNCTION(int64_t, plain_item, const Plain *self, int64_t index) {
    if (index > 1)
        TrErr_Set(TR_EXC_INDEX, NULL);
    return index ? self->right : self->left;
}
TR_FUNCTION(int64_t, plain_length, const Plain *self) { return (void)self, 2; }
TR_FUNCTION(void, left_bump, Left *self) { add(&self->left, 1), add(&self->right, -1); }
TR_FUNCTION(void, right_bump, TrCall *call, Right *self) {
    Left *left = TR_SELF_AS(call, Left);
    if (left)
        add(&self->up, 1), add(&self->down, -1), left_bump(left);
}
TR_FUNCTION(void, locked_bump, Locked *self) { add(&self->left, 1), add(&self->right, -1); }
TR_FUNCTION(void, locked_both, Locked *self, Locked *other) { locked_bump(self), locked_bump(other); }
TR_FUNCTION(void, locked_run, Locked *self, TrObject *callback) { (void)self, run(callback); }
TR_FUNCTION(void, bump_two, Plain *a, Plain *b) { plain_bump(a), plain_bump(b); }
TR_FUNCTION(void, bump_five, Plain *a, Plain *b, Plain *c, Left *d, Locked *e) {
    plain_bump(a), plain_bump(b), plain_bump(c), left_bump(d), locked_bump(e);
}
TR_FUNCTION(void, bump_found, TrCall *call, Plain *a, TrObject *other) {
    Plain *b = TR_AS(call, other, Plain);
    if (b)
        bump_two(a, b);
}
TR_FUNCTION(TrObject *, record_swap, Record *self, TrObject *item) {
    TrObject *old = self->item;
    self->item = TrObject_Retain(item);
    return old;
}
TR_FUNCTION(void, hooked_post_init, Hooked *self) { (void)self; }

TR_FUNCTION(void, owner_init, TrCall *call, Owner *self, TrObject *hook, TrObject *kept) {
    self->cells = calloc(4, sizeof *self->cells);
    self->kept = TrObject_Retain(kept);
    TrObject_Store(&self->hook, hook);
    TR_STATE(call, State)->constructed++;
}
TR_FUNCTION(void, owner_del, TrCall *call, Owner *self) {
    if (self->hook != TR_NONE && self->kept)
        TrObject_Release(TrObject_Call(self->hook, &self->kept, 1, NULL));
    free(self->cells);
    self->cells = NULL;
    TrObject_Release(self->kept);
    TR_STATE(call, State)->destroyed++;
}
TR_FUNCTION(void, owner_traverse, TrCall *call, const Owner *self) { TrCall_Visit(call, self->kept); }
TR_FUNCTION(void, owner_buffer, Owner *self, TrView *view) {
    *view = (TrView){.data = self->cells, .format = "q", .item_size = 8, .dimensions = 1, .shape = {4}};
}
TR_FUNCTION(int64_t, owner_run, Owner *self, TrObject *callback) {
    if (callback != TR_NONE)
        run(callback);
    return ++self->cells[0];
}
TR_FUNCTION(void, lender_init, TrCall *call, Lender *self) { (void)self, TR_STATE(call, State)->constructed++; }
TR_FUNCTION(void, lender_del, TrCall *call, Lender *self) { (void)self, TR_STATE(call, State)->destroyed++; }
TR_FUNCTION(void, lender_buffer, Lender *self, TrView *view) {
    *view = (TrView){.data = self->cells, .format = "q", .item_size = 8, .dimensions = 1, .shape = {4}};
}
TR_FUNCTION(void, notifier_del, TrCall *call, Notifier *self) { (void)self, run(TR_STATE(call, State)->item); }
TR_FUNCTION(Hidden *, hidden, TrCall *call) { return TR_NEW(call, Hidden); }

TR_FUNCTION(int64_t, count, TrCall *call) { return add(&TR_STATE(call, State)->count, 1), TR_STATE(call, State)->count; }
TR_FUNCTION(int64_t, owners, TrCall *call) {
    return TR_STATE(call, State)->constructed - TR_STATE(call, State)->destroyed;
}
TR_FUNCTION(TrObject *, remember, TrCall *call, TrObject *item) {
    State *state = TR_STATE(call, State);
    TrObject *old = TrObject_Retain(state->item);
    TrObject_Store(&state->item, item);
    return old;
}

/* Holds three objects and the state. It says whether, after the callback, it had them to itself. */
TR_FUNCTION(bool, hold_all, TrCall *call, Plain *a, Plain *b, Plain *c, TrObject *callback) {
    State *state = TR_STATE(call, State);
    run(callback);
    int64_t before = a->left + b->left + c->left + state->count;
    nap();
    return before == a->left + b->left + c->left + state->count;
}

TR_FUNCTION(int64_t, integer, int64_t value) { return value; }
TR_FUNCTION(double, real, double value) { return value; }
TR_FUNCTION(size_t, text, const char *value) { return strlen(value); }
TR_FUNCTION(size_t, buffer, TrBytes value) { return value.size; }
TR_FUNCTION(int64_t, unbox, const Boxed *value) { return value->value; }
TR_FUNCTION(TrObject *, identity, TrObject *value) { return TrObject_Retain(value); }
TR_FUNCTION(void, call, TrObject *callback) { run(callback); }
TR_FUNCTION(void, fail, TrCall *call) { TrErr_Set(TrCall_Lookup(call, "Error"), "as asked"); }
TR_FUNCTION(void, sleep_for_ever, TrObject *callback) {
    for (run(callback);; nap())
        TrErr_Occurred();
}
TR_FUNCTION(void, sleep_briefly, void) { nap(); }

/* Each hands the object to one export, and takes the quickest call path. */
#define USING(name, statement) TR_FUNCTION(void, name, TrObject *it) { int64_t a, b; double x; (void)&a, (void)&b, (void)&x; statement; }
USING(use_int, TrObject_AsInt(it, &a))
USING(use_float, TrObject_AsFloat(it, &x))
USING(use_slice, TrObject_AsSlice(TrObject_GetAttr(it, "slice"), 1, &a, &b))
USING(use_attribute, TrObject_Release(TrObject_GetAttr(it, "missing")))
USING(use_item, TrObject_SetItem(it, it, it))
USING(use_length, TrObject_Length(it))
USING(use_hash, TrObject_Hash(it))
USING(use_equal, TrObject_Equal(it, TR_NONE))
USING(use_truth, TrObject_IsTrue(it))
USING(use_repr, TrObject_Release(TrObject_Repr(it)))
USING(use_next, TrObject_Release(TrObject_Next(it)))
USING(use_raise, TrErr_Set(it, NULL); TrErr_Set(it, NULL))
USING(use_catch, run(it); TrErr_Catch(TR_EXC_VALUE))
USING(use_close, TrObject_Close(it))

static void *call_once(void *callback) { return run(callback), NULL; }
static void *call_for_ever(void *callback) {
    for (;; nap())
        run(callback);
    return NULL;
}
TR_FUNCTION(void, call_in_thread, TrObject *callback) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, call_once, callback) == 0)
        pthread_join(thread, NULL);
}
static void linger(void) {
    for (int naps = 0; naps < 30; naps++)
        nap();
}
/* The thread goes on calling for a while after Python has finalized. */
TR_FUNCTION(void, start_thread, TrObject *callback) {
    pthread_t thread;
    atexit(linger);
    pthread_create(&thread, NULL, call_for_ever, TrObject_Retain(callback));
}
static void call_late(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, call_once, TR_NONE);
    linger();
}
TR_FUNCTION(void, start_thread_at_exit, void) { atexit(call_late); }

static bool box(TrObject *object, void *value, void *data) { return (void)data, TrObject_AsInt(object, value); }

/* Lets a scenario see the module go, from outside its interpreter. */
static void say_goodbye(void *data) {
    if (getenv("SUBJECT_SAYS_GOODBYE"))
        puts(data), fflush(stdout);
}

static void look_at_state(void *data) {
    if (((State *)data)->item != TR_NONE)
        fputs("a cleanup found an object in the state\n", stderr);
}

#define VALUE (TR_DERIVE_INIT | TR_DERIVE_REPR | TR_DERIVE_ORDER | TR_DERIVE_HASH | TR_DERIVE_PICKLE)
#define MEMBER(declaration, owner, field) TrType_RegisterMember(type, declaration, TR_FIELD(owner, field), 0, NULL)
#define METHOD(signature, name, flags) TrType_RegisterMethod(type, signature, TR_DEF(name), flags, NULL)
#define FUNCTION(signature, name, flags) TrModule_RegisterFunction(module, signature, TR_DEF(name), flags, NULL)
#define BARE(name) FUNCTION(#name, name, 0)
#define CLASS(name, flags, derives)                       \
    type = TrType_Setup(module, #name, TR_STRUCT(name)); \
    TrType_Register(type, TR_TP_FLAGS, flags);           \
    TrType_Register(type, TR_TP_DERIVE, derives)

static void add_classes(TrModule *module) {
    TrType *type;
    CLASS(Plain, 0, VALUE);
    MEMBER("left = 0", Plain, left), MEMBER("right = 0", Plain, right);
    METHOD("bump", plain_bump, 0), METHOD("__add__", plain_add, 0);
    METHOD("__getitem__", plain_item, 0), METHOD("__len__", plain_length, 0);
    TrType_RegisterProperty(type, "sum", TR_DEF(plain_sum), NULL, NULL);
    if (TrType_Ready(&type) == 0)
        TrModule_RegisterConstant(module, "ZERO", TrObject_Call(TrType_Object(type), NULL, 0, NULL));

    CLASS(Left, TR_TYPE_MIXIN, VALUE);
    MEMBER("left = 0", Left, left), MEMBER("right = 0", Left, right), METHOD("bump", left_bump, 0);
    TrType_Ready(&type);

    CLASS(Right, TR_TYPE_MIXIN | TR_TYPE_DICT | TR_TYPE_WEAKREF, VALUE);
    MEMBER("up = 0", Right, up), MEMBER("down = 0", Right, down), MEMBER("item = None", Right, item);
    METHOD("bump_both", right_bump, 0);
    TrType_Ready(&type);

    CLASS(Locked, 0, VALUE);
    MEMBER("left = 0", Locked, left), MEMBER("right = 0", Locked, right);
    METHOD("bump", locked_bump, TR_RELEASE_GIL), METHOD("bump_with", locked_both, 0);
    METHOD("run", locked_run, TR_RELEASE_GIL);
    TrType_Ready(&type);

    CLASS(Record, TR_TYPE_DICT | TR_TYPE_WEAKREF, VALUE);
    MEMBER("item = None", Record, item);
    TrType_RegisterMember(type, "fixed = None", TR_FIELD(Record, fixed), TR_READONLY, NULL);
    MEMBER("weight = 0.0", Record, weight), MEMBER("label = ''", Record, label), METHOD("swap", record_swap, 0);
    TrType_Ready(&type);

    CLASS(Hooked, 0, VALUE);
    MEMBER("item = None", Hooked, item), METHOD("__post_init__", hooked_post_init, 0);
    TrType_Ready(&type);

    CLASS(Owner, TR_TYPE_WEAKREF, TR_DERIVE_CLOSE);
    MEMBER("hook", Owner, hook), METHOD("__init__(self, hook=None, kept=None)", owner_init, 0);
    METHOD("__del__", owner_del, 0), METHOD("__traverse__", owner_traverse, 0), METHOD("__buffer__", owner_buffer, 0);
    METHOD("run(self, callback=None)", owner_run, 0);
    TrType_Ready(&type);

    CLASS(Lender, TR_TYPE_DICT, 0);
    MEMBER("item", Lender, item), METHOD("__init__", lender_init, 0);
    METHOD("__del__", lender_del, 0), METHOD("__buffer__", lender_buffer, 0);
    TrType_Ready(&type);

    CLASS(Notifier, 0, 0);
    METHOD("__del__", notifier_del, 0);
    TrType_Ready(&type);

#define EXTENDING(name, base)                                                \
    CLASS(name, 0, TR_DERIVE_INIT | TR_DERIVE_PICKLE);                       \
    TrType_RegisterPythonBase(type, base), MEMBER("item = None", name, item); \
    TrType_Ready(&type)
    EXTENDING(Stack, "list");
    EXTENDING(Fault, "Exception");
    EXTENDING(Sized, "abc.ABC");

    CLASS(Hidden, TR_TYPE_NO_NEW, TR_DERIVE_REPR);
    MEMBER("item", Hidden, item);
    TrType_Ready(&type);

    type = TrType_Setup(module, "Empty", TR_NO_STRUCT);
    TrType_Register(type, TR_TP_DERIVE, VALUE);
    TrType_Ready(&type);
}

static int setup(TrModule *module) {
    State *state = TrModule_RegisterState(module, TR_STRUCT(State));
    if (!state)
        return -1;
    TrModule_RegisterStateObject(module, &state->item);
    TrModule_RegisterCleanup(module, say_goodbye, "goodbye");
    TrModule_RegisterCleanup(module, look_at_state, state);
    TrModule_RegisterException(module, "Error", NULL, NULL);
    TrModule_RegisterEnum(module, "Level", NULL, (TrEnumItem[]){{"LOW", 0}, {"HIGH", 1}}, 2, 0, NULL);
    TrModule_RegisterConverter(module, "int", TR_STRUCT(Boxed), &(TrConverterDef){sizeof(TrConverterDef), .from_python = box});
    add_classes(module);

    BARE(bump_two), BARE(bump_five), BARE(bump_found), BARE(hidden), BARE(count), BARE(owners), BARE(remember);
    BARE(integer), BARE(real), BARE(text), BARE(buffer), BARE(unbox), BARE(identity), BARE(call), BARE(fail);
    BARE(use_int), BARE(use_float), BARE(use_slice), BARE(use_attribute), BARE(use_item), BARE(use_length);
    BARE(use_hash), BARE(use_equal), BARE(use_truth), BARE(use_repr), BARE(use_next), BARE(use_raise);
    BARE(use_catch), BARE(hold_all), BARE(use_close), BARE(start_thread), BARE(start_thread_at_exit);
    FUNCTION("level(value: Level = Level.HIGH) -> Level", integer, 0);
    FUNCTION("path(value: os.PathLike)", text, 0);
    FUNCTION("sized(value: Sized | None = None) -> Sized | None", identity, 0);
    FUNCTION("summed(self: Plain = Plain(1, 2))", plain_sum, 0);
    FUNCTION("keywords(**value: int)", identity, 0);
    FUNCTION("either", integer, 0), FUNCTION("either", real, 0), FUNCTION("either", text, 0);
    FUNCTION("call_released", call, TR_RELEASE_GIL), FUNCTION("call_in_thread", call_in_thread, TR_RELEASE_GIL);
    FUNCTION("sleep_for_ever", sleep_for_ever, TR_RELEASE_GIL), FUNCTION("sleep_briefly", sleep_briefly, TR_RELEASE_GIL);
    return 0;
}

TR_MODULE(subject, setup, TR_MODULE_THREAD_SAFE)
