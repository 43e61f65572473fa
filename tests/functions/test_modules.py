"""Errors, constants, state, the GIL and the object calls."""

import errno
import gc
import pickle
import sys
import threading
import traceback
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest

from probe import RELEASE_GIL, Probe

SOURCE = """
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

TR_FUNCTION(double, raise_named, const char *name, const char *message) {
    TrErr_Set(TrErr_Builtin(name), message);
    return 1;
}
TR_FUNCTION(TrObject *, raise_key, TrObject *key) { return TrErr_SetObject(TR_EXC_KEY, key), TrObject_Retain(key); }
TR_FUNCTION(void, raise_formatted, const char *text) { TrErr_Format(TR_EXC_VALUE, "<%s> %05.1f", text, 2.5); }
TR_FUNCTION(void, raise_errno, int number) { TrErr_SetErrno(number, NULL); }
TR_FUNCTION(void, wrap, TrObject *f) {
    TrObject_Release(TrObject_Call(f, NULL, 0, NULL));
    if (TrErr_Occurred() && !TrErr_Catch(TR_EXC_KEY))
        TrErr_Set(TR_EXC_RUNTIME, "wrapped");
}
TR_FUNCTION(void, finally, TrObject *f, TrObject *cleanup) {
    TrObject_Release(TrObject_Call(f, NULL, 0, NULL));
    TrObject *exception = TrErr_Take();
    TrObject_Release(TrObject_Call(cleanup, NULL, 0, NULL));
    TrErr_Restore(exception);
}
TR_FUNCTION(TrObject *, apply, TrObject *f, TrObject *x, TrObject *keywords) {
    return TrObject_Call(f, &x, 1, keywords);
}
TR_FUNCTION(TrObject *, apply_to_range, TrObject *f, size_t count, TrObject *keywords) {
    TrObject *items[20], *list = TrObject_NewList();
    for (size_t i = 0; i < count; i++)
        TrObject_Append(list, items[i] = TrObject_FromUnsigned(1000 + i));
    TrObject *both[] = {TrObject_Call(f, items, count, keywords), list};
    return TrObject_NewTuple(both, 2);
}
static void *call_back(void *f) { return TrObject_Release(TrObject_Call(f, NULL, 0, NULL)), NULL; }
TR_FUNCTION(bool, in_c_thread, TrObject *f) {
    pthread_t thread;
    return pthread_create(&thread, NULL, call_back, f) == 0 && pthread_join(thread, NULL) == 0;
}

static atomic_int arrived;
TR_FUNCTION(bool, meet, void) {
    int goal = (arrived++ | 1) + 1;
    for (time_t start = time(NULL); arrived < goal && time(NULL) < start + 20;) {}
    return arrived >= goal;
}

TR_FUNCTION(TrObject *, inspect, TrObject *x, TrObject *y) {
    TrObject *items[] = {
        TrObject_FromInt(TrObject_Length(x)), TrObject_FromInt(TrObject_Hash(x)),
        TrObject_FromBool(TrObject_Equal(x, y)), TrObject_FromBool(TrObject_IsTrue(x)),
        TrObject_Repr(x), TrObject_FromUnsigned(UINT64_MAX), TrObject_NewDict(),
    };
    return TrObject_NewTuple(items, TR_COUNT(items));
}
TR_FUNCTION(void, move, TrObject *source, TrObject *key, TrObject *target) {
    TrObject *value = TrObject_GetItem(source, key);
    TrObject_SetAttr(target, "é", value);
    TrObject_SetItem(source, value, key);
    TrObject_Release(value);
}
TR_FUNCTION(TrBytes, unwrap, TrObject *data, TrObject *number, uint64_t *value) {
    TrBytes bytes = {NULL, 0};
    TrObject_AsBytes(data, &bytes);
    TrObject_AsUnsigned(number, value);
    return bytes;
}
TR_FUNCTION(int64_t, slice, TrObject *x, int64_t length, int64_t *start, int64_t *step) {
    return TrObject_AsSlice(x, length, start, step);
}

static TrModule *latest;
static void remember(TrModule *module) { latest = module; }
TR_FUNCTION(int, register_late, void) { return TrModule_RegisterDoc(latest, "late"); }

typedef struct { int value; } State;
static char cleaned[8];
static void clean(void *data) { cleaned[strlen(cleaned)] = (char)*(int *)data; }
static void cleanups(TrModule *module) {
    static int constant = 'b';
    State *state = TrModule_RegisterState(module, TR_STRUCT(State));
    state->value = 'a';
    TrModule_RegisterCleanup(module, clean, &state->value);
    TrModule_RegisterCleanup(module, clean, &constant);
}
TR_FUNCTION(TrObject *, take_log, void) {
    TrObject *log = TrObject_FromString(cleaned);
    return memset(cleaned, 0, sizeof cleaned), log;
}
TR_FUNCTION(int, read_state, TrCall *call) {
    State *state = TR_STATE(call, State);
    return state ? state->value : 0;
}

TR_FUNCTION(bool, has_state, TrCall *call, const char *name, int bytes) {
    return TrCall_State(call, name, (size_t)bytes);
}

struct tag { int value; };
struct Shared_2 { int value; };
static void tagged(TrModule *module) {
    ((struct Shared_2 *)TrModule_RegisterState(module, TR_STRUCT(struct Shared_2)))->value = 7;
    TrType *type = TrType_Setup(module, "Tag", TR_STRUCT(struct tag));
    TrType_Ready(&type);
}
TR_FUNCTION(struct tag *, new_tagged, TrCall *call, int value) {
    struct tag *made = TR_NEW(call, struct tag);
    return made ? made->value = value, made : NULL;
}
TR_FUNCTION(int, read_tagged, TrCall *call, TrObject *it) {
    typedef struct tag tag;
    const tag *tags[] = {TR_AS(call, it, struct tag), TR_AS(call, it, const struct tag), TR_AS(call, it, tag)};
    const struct Shared_2 *states[] = {TR_STATE(call, struct Shared_2), TR_STATE(call, const struct Shared_2)};
    if (TrErr_Occurred())
        return 0;
    return (tags[0]->value + tags[1]->value + tags[2]->value) * 100 + states[0]->value + states[1]->value;
}
"""


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "modules", SOURCE, flags=["-pthread"])


@pytest.fixture(params=[0, RELEASE_GIL], ids=["attached", "detached"])
def function(probe, request):
    """Everything must work the same without the GIL."""
    return lambda signature, name=None: probe.function(signature, name, request.param)


@pytest.fixture
def load_events(build, example):
    example("events")
    return lambda: build.load("events", build.binaries["events"])


def fail(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("error", [ValueError, StopIteration, NotImplementedError, KeyboardInterrupt, TimeoutError])
def test_builtin_exceptions(function, error):
    f = function("f(name, message=None)", "raise_named")
    for args in [(), ("naïve %s",)]:
        with pytest.raises(error) as caught:
            f(error.__name__, *args)
        assert (type(caught.value), caught.value.args) == (error, args)
    assert traceback.extract_tb(caught.tb)[-1].filename.endswith("modules.c")


def test_a_traceback_keeps_nothing_of_an_earlier_one(function):
    f = function("raise_named")

    def attempt():
        local = set()
        try:
            f("KeyError", "")
        except KeyError as error:
            traceback.clear_frames(error.__traceback__)
            return weakref.ref(local), traceback.extract_tb(error.__traceback__)

    (first, shown), (second, shown_again) = attempt(), attempt()
    assert first() is second() is None
    assert shown == shown_again
    assert [(each.name, each.line[:32]) for each in shown[1:]] == [("raise_named", "TR_FUNCTION(double, raise_named,")]


def test_one_function_is_twice_in_a_traceback(function):
    apply = function("f(f, x, **keywords)", "apply")
    with pytest.raises(ZeroDivisionError) as caught:
        apply(lambda x: apply(lambda x: 1 / x, x), 0)
    frames = [frame for frame, _ in traceback.walk_tb(caught.tb)][1:]
    assert [frame.f_code.co_name for frame in frames] == ["f", "<lambda>"] * 2
    # As a debugger would, after the fact.
    assert eval("len(__name__)", frames[0].f_globals, frames[0].f_locals) == len("modules")


def test_only_the_thread_that_raised_has_the_exception(function):
    """The GIL goes to other threads, which raise or do not, in the middle of each call."""
    apply, wrap, barrier = function("f(f, x, **keywords)", "apply"), function("wrap"), threading.Barrier(4)

    def work(index):
        def meet():
            barrier.wait(20)
            if index % 2:
                raise ValueError

        try:
            return wrap(meet) or apply(abs, -index)
        except RuntimeError as error:
            return str(error)

    with ThreadPoolExecutor(4) as pool:
        for _ in range(5):
            assert list(pool.map(work, range(4))) == [0, "wrapped", 2, "wrapped"]


@pytest.mark.parametrize("name", ["IOError", "EnvironmentError"])
def test_the_old_names_of_a_builtin_exception(function, name):
    with pytest.raises(OSError, match="old"):
        function("raise_named")(name, "old")


@pytest.mark.parametrize("name", ["Nonesuch", "int", "print"])
def test_an_unknown_exception(function, name):
    with pytest.raises(SystemError, match=f"no builtin exception '{name}'"):
        function("raise_named")(name, "")


def test_a_raise_outranks_the_result(function):
    f, key = function("raise_key"), (1, [])
    before = sys.getrefcount(key)
    with pytest.raises(KeyError) as caught:
        f(key)
    assert caught.value.args == (key,)
    del caught
    gc.collect()
    assert sys.getrefcount(key) == before


@pytest.mark.parametrize("length", [0, 5000])
def test_formatted_messages(function, length):
    with pytest.raises(ValueError) as caught:
        function("raise_formatted")("é" * length)
    assert str(caught.value) == f"<{'é' * length}> 002.5"


def test_errno(function):
    with pytest.raises(PermissionError) as caught:
        function("raise_errno")(errno.EACCES)
    assert (caught.value.errno, caught.value.filename) == (errno.EACCES, None)


def test_catching_and_chaining(function):
    wrap, cause = function("wrap"), ValueError()
    assert wrap(int) is wrap(fail(KeyError())) is None
    with pytest.raises(RuntimeError, match="wrapped") as caught:
        wrap(fail(cause))
    assert caught.value.__context__ is cause


def test_taking_and_restoring(function):
    f, log, first = function("f", "finally"), [], ValueError()
    with pytest.raises(ValueError):
        f(fail(first), lambda: log.append("ran"))
    assert log == ["ran"]
    with pytest.raises(KeyError) as caught:
        f(fail(first), fail(KeyError()))
    assert caught.value.__context__ is first


def test_callbacks(function):
    apply = function("f(f, x, **keywords)", "apply")
    assert apply(int, "11", base=2) == 3

    def forever(x):
        return apply(forever, x)

    with pytest.raises(RecursionError):
        forever(0)


@pytest.mark.parametrize("keywords", [..., {}, {"key": 1}])
def test_callbacks_and_lists_of_each_length(function, keywords):
    f = function("f(f, count, keywords=...)", "apply_to_range")
    for count in range(20):
        items, expected = list(range(1000, 1000 + count)), {} if keywords is ... else keywords
        assert f(lambda *args, **kwargs: (list(args), kwargs), count, keywords) == ((items, expected), items)


def test_two_threads_are_in_c_at_once(probe):
    meet, results = probe.function("meet", flags=RELEASE_GIL), []
    thread = threading.Thread(target=lambda: results.append(meet()))
    thread.start()
    assert meet()
    thread.join()
    assert results == [True]


def test_a_thread_of_c_calls_back(probe, monkeypatch):
    in_c_thread, log, error = probe.function("in_c_thread", flags=RELEASE_GIL), [], ValueError()
    monkeypatch.setattr(sys, "unraisablehook", lambda report: log.append(report.exc_value))
    assert in_c_thread(lambda: log.append(threading.get_ident() != threading.main_thread().ident))
    assert in_c_thread(fail(error))
    assert log == [True, error]


def test_object_calls(function):
    assert function("inspect")("ab", "ab") == (2, hash("ab"), True, True, "'ab'", 2**64 - 1, {})
    with pytest.raises(TypeError, match="unhashable"):
        function("inspect")([], [])
    source, target = {"k": "v"}, types.SimpleNamespace()
    function("move")(source, "k", target)
    assert (source, vars(target)) == ({"k": "v", "v": "k"}, {"é": "v"})
    with pytest.raises(KeyError, match="missing"):
        function("move")(source, "missing", target)
    assert function("f(x, length) -> tuple[int, int, int]", "slice")(slice(None, 2, -3), 10) == (3, 9, -3)


def test_reading_bytes_and_unsigned_numbers(function):
    unwrap = function("f(data, number) -> tuple[bytes, int]", "unwrap")
    assert unwrap(b"a\0", 2**64 - 1) == (b"a\0", 2**64 - 1)
    with pytest.raises(TypeError, match="expected bytes, not str"):
        unwrap("a", -1)
    with pytest.raises(OverflowError, match="uint64_t"):
        unwrap(b"", -1)


def test_registering_after_setup(probe):
    with pytest.raises(RuntimeError, match="register everything during setup"):
        probe.function("register_late", after=["remember"])()


def test_cleanups_run_latest_first_once_nothing_can_use_the_state(probe):
    take_log = probe.function("take_log")
    gc.collect()
    take_log()
    read_state = probe.function("read_state", after=["cleanups"])
    del sys.modules["modules"]
    gc.collect()
    assert (read_state(), take_log()) == (ord("a"), "")
    del read_state
    gc.collect()
    assert take_log() == "ba"
    with pytest.raises(TypeError):
        probe.module("cleanups", ("f(x)", "read_state"))
    gc.collect()
    assert take_log() == "ba"


def test_a_struct_may_be_named_with_its_keyword(probe):
    module = probe.module("tagged", "read_tagged", "new_tagged")
    assert module.read_tagged(module.new_tagged(5)) == (5 + 5 + 5) * 100 + 7 + 7
    with pytest.raises(TypeError, match="'int' object has no tag struct"):
        module.read_tagged(1)


def test_the_state_is_given_only_for_its_own_name_and_size(probe):
    has_state = probe.function("f(name, bytes)", "has_state", after=["tagged"])
    assert has_state("Shared_2", 4)
    for name, size in [("Shared_2", 8), ("Shared_", 4), ("Shared_22", 4), ("Shared_3", 4)]:
        with pytest.raises(SystemError, match=f"has no state {name}$"):
            has_state(name, size)


def test_state_that_was_never_registered(probe):
    with pytest.raises(SystemError, match="has no state State"):
        probe.function("read_state")()


def test_each_import_has_its_own_state_and_exceptions(load_events):
    first, second = load_events(), load_events()
    assert (first.__doc__, first.VERSION) == ("Passes events to one handler.", "1.0")
    first.listen(str.upper)
    assert first.emit_all("a", "b") == ["A", "B"]
    with pytest.raises(second.Unheard, match="after 0 events") as caught:
        second.emit("a")
    assert isinstance(caught.value, RuntimeError) and not isinstance(caught.value, first.Unheard)
    assert type(pickle.loads(pickle.dumps(caught.value))) is second.Unheard
    first.listen(None)
    with pytest.raises(first.Unheard, match="after 2 events"):
        first.emit_all("a", "b")


def test_a_handler_may_raise_or_replace_itself(load_events):
    events = load_events()
    events.listen(lambda event: events.listen(fail(KeyError(event))))
    with pytest.raises(KeyError, match="first"):
        events.emit_all("first", "second", "third")


def test_a_cycle_through_the_state_is_collected(load_events):
    events = load_events()
    events.listen(lambda event, module=events: module)
    alive = weakref.ref(events)
    del events, sys.modules["events"]
    gc.collect()
    assert alive() is None


BORROWER = """
typedef struct { double x, y; } Vec;
TR_FUNCTION(Vec, mirror, const Vec *v) { return (Vec){v->y, v->x}; }
TR_FUNCTION(Vec *, longer, Vec *a, Vec *b) { return a->x > b->x ? a : b; }
static void import(TrModule *module) { TrModule_ImportType(module, "geometry.Vec", TR_STRUCT(Vec)); }
static void stale(TrModule *module) { TrModule_ImportType(module, "geometry.Vec", "Vec", 24, 8); }
static void other(TrModule *module) { TrModule_ImportType(module, "geometry.Pin", TR_STRUCT(Vec)); }
static void foreign(TrModule *module) { TrModule_ImportType(module, "decimal.Decimal", TR_STRUCT(Vec)); }
static void missing(TrModule *module) { TrModule_ImportType(module, "nonesuch.Vec", TR_STRUCT(Vec)); }
"""


def test_two_extensions_share_a_type(build, example):
    geometry, probe = example("geometry"), Probe(build, "borrower", BORROWER)
    for signature in ("f", "f(v: Vec) -> geometry.Vec"):
        mirror = probe.function(signature, "mirror", after=["import"])
        assert mirror(geometry.Vec(1, 2)) == geometry.Vec(2, 1)
        with pytest.raises(TypeError, match="must be Vec"):
            mirror(geometry.Pin("a"))
    longest = geometry.Vec(2)
    assert probe.function("longer", after=["import"])(geometry.Vec(1), longest) is longest
    for steps, error, message in [
        ([], TypeError, "register a type or a converter for `Vec`, or import it"),
        (["stale"], TypeError, "`Vec` of 16 bytes, not `Vec` of 24"),
        (["other"], TypeError, "its struct is `Pin`"),
        (["foreign"], TypeError, "not a typed class"),
        (["missing"], ModuleNotFoundError, "nonesuch"),
    ]:
        with pytest.raises(error, match=message):
            probe.function("mirror", after=steps)
