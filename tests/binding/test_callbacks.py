"""Python callables behind C function pointers: what they get, how long they last and where their failures go."""

import array
import gc
import inspect
import sys
import threading
import weakref
from collections.abc import Callable

import pytest

from probe import Probe

SOURCE = """
#include <pthread.h>
typedef struct { int x, y; } Point;
TR_BIND(void, qsort, void *base, size_t count, size_t size, int (*compare)(const void *, const void *));
TR_CALLBACK(int, compare, const double *, a, const double *, b);
TR_FUNCTION(void, sort, double *values, size_t count, int (*order)(const void *, const void *)) {
    qsort(values, count, sizeof *values, order);
}

TR_CALLBACK(const char *, mixed, void *, data, const char *, text, int, size, const char *, name, const void *, raw,
            size_t, raw_size, float, real, bool, flag, Point *, point, TrObject *, object);
TR_FUNCTION(TrObject *, mix, const char *(*f)(void *, const char *, int, const char *, const void *, size_t, float,
                                              bool, Point *, TrObject *), void *data) {
    Point point = {1, 2};
    const char *answer = f(data, "a\\0b", 3, NULL, "\\xff", 1, 0.5f, true, &point, TR_NONE);
    TrObject *items[] = {answer ? TrObject_FromString(answer) : TrObject_Retain(TR_NONE), TrObject_FromInt(point.x)};
    return TrObject_NewTuple(items, 2);
}

TR_CALLBACK(Point, locate, Point, near);
TR_FUNCTION(int, y_of, Point (*f)(Point)) { return f((Point){9, 0}).y; }
TR_CALLBACK(void, tick, void);
TR_FUNCTION(void, twice, void (*f)(void)) { f(), f(); }

typedef double (*term)(int64_t, void *);
TR_CALLBACK(double, each, int64_t, index, void *, data);
TR_CALLBACK(double, alone, int64_t, index);
typedef struct { term f; void *data; int64_t start; double sum; } Share;
static void *work(void *given) {
    Share *share = given;
    for (int64_t i = share->start; i < share->start + 100; i++)
        share->sum += share->data ? share->f(i, share->data) : ((double (*)(int64_t))(void (*)(void))share->f)(i);
    return NULL;
}
TR_FUNCTION(double, in_threads, term f, void *data) {
    pthread_t threads[3];
    Share shares[4];
    for (int i = 0; i < 4; i++)
        shares[i] = (Share){f, data, 100 * i, 0};
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, work, &shares[i]);
    work(&shares[3]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return shares[0].sum + shares[1].sum + shares[2].sum + shares[3].sum;
}

static double (*logger)(int64_t);
TR_FUNCTION(void, set_logger, double (*f)(int64_t)) { logger = f; }
TR_FUNCTION(double, log_it, int64_t x) { return logger ? logger(x) : 0; }

TR_FUNCTION(TrObject *, by_hand, TrCallback *f, TrObject *x) {
    TrObject_Release(TrCallback_Call(f, &x, 1));
    return TrCallback_Call(f, &x, 1);
}

static void callbacks(TrModule *module) {
    TrType *type = TrType_Setup(module, "Point", TR_STRUCT(Point));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_INIT | TR_DERIVE_EQ);
    TrType_RegisterMember(type, "x", TR_FIELD(Point, x), 0, NULL);
    TrType_RegisterMember(type, "y", TR_FIELD(Point, y), 0, NULL);
    TrType_Ready(&type);
    TrModule_RegisterCallback(module, "compare(a: float, b: float) where failure = 0", TR_DEF(compare));
    TrModule_RegisterCallback(module, "mixed(text, name: str | None, raw, real, flag, point, any)", TR_DEF(mixed));
    TrModule_RegisterCallback(module, "tick", TR_DEF(tick));
    TrModule_RegisterCallback(module, "locate", TR_DEF(locate));
    TrModule_RegisterCallback(module, "each where failure = 0", TR_DEF(each));
    TrModule_RegisterCallback(module, "alone where failure = -1", TR_DEF(alone));
}
"""
RELEASE_GIL = 0x40


@pytest.fixture(scope="module")
def probe(build):
    return Probe(build, "callbacks", SOURCE, flags=["-pthread", "-Wno-unused-const-variable"])


@pytest.fixture(scope="module")
def m(probe):
    return probe.module(
        "callbacks",
        ("sort where order calls compare", "sort"),
        ("mix where f calls mixed with data, f is temporary", "mix"),
        ("y_of where f calls locate", "y_of"),
        ("in_threads where f calls each with data, f is temporary", "in_threads", RELEASE_GIL),
        ("without_data where f calls alone, data = NULL", "in_threads", RELEASE_GIL),
        ("set_logger(f=None) where f calls alone, f is set on module", "set_logger"),
        ("by_hand where f is temporary", "by_hand"),
        ("twice where f calls tick", "twice"),
        "log_it",
    )


def ascending(a, b):
    return (a > b) - (a < b)


def test_qsort_also_inside_its_own_callback(m):
    def nested(a, b):
        inner = array.array("d", [1, 3, 2])
        m.sort(inner, lambda a, b: ascending(b, a))
        assert list(inner) == [3, 2, 1]
        return ascending(a, b)

    values = array.array("d", [5, 1, 4, 2, 3])
    m.sort(values, nested)
    assert list(values) == [1, 2, 3, 4, 5]
    assert inspect.signature(m.sort).parameters["order"].annotation == Callable[[float, float], int]


@pytest.mark.keeps_memory
def test_greenlets_may_take_turns_inside_callbacks_without_data(m):
    greenlet = pytest.importorskip("greenlet")
    main, values = greenlet.getcurrent(), [array.array("d", range(20)) for _ in range(2)]

    def sorter(values, sign):
        return greenlet.greenlet(lambda: m.sort(values, lambda a, b: (main.switch(), sign * ascending(a, b))[1]))

    sorters = [sorter(values[0], 1), sorter(values[1], -1)]
    while not all(it.dead for it in sorters):
        [it.switch() for it in sorters if not it.dead]
    assert [list(it) for it in values] == [list(range(20)), list(range(19, -1, -1))]


def test_the_first_failure_is_raised_and_python_is_not_called_again(m):
    calls = []
    with pytest.raises(ZeroDivisionError):
        m.sort(array.array("d", range(10)), lambda a, b: calls.append(1) or 1 / 0)
    with pytest.raises(KeyError):
        m.by_hand(lambda x: calls.append(1) or {}[x], 1)
    assert len(calls) == 2 and m.by_hand(str, 1) == "1"
    with pytest.raises(TypeError, match="the result of the callback compare must be int, not None"):
        m.sort(array.array("d", range(2)), print)
    with pytest.raises(TypeError, match=r"argument 'order' must be Callable\[\[float, float\], int\], not int"):
        m.sort(array.array("d"), 1)


def test_arguments_and_results_convert(m):
    def answer(*arguments):
        assert arguments == ("a\0b", None, b"\xff", 0.5, True, m.Point(1, 2), None)
        arguments[5].x = 7
        return "".join(["made", " here"])

    assert m.mix(answer) == ("made here", 7)
    assert m.y_of(lambda near: m.Point(1, near.x)) == 9
    ticks = [1, 2, 3]
    assert (m.twice(ticks.pop), ticks) == (None, [1])


@pytest.mark.parametrize("name", ["in_threads", "without_data"])
def test_the_librarys_threads_call_back_and_fail_the_call(m, name):
    threads = set()
    assert getattr(m, name)(lambda i: threads.add(threading.get_ident()) or i) == sum(range(400)) and len(threads) > 1
    with pytest.raises(ZeroDivisionError):
        getattr(m, name)(lambda i: 1 / (i - 50))


def test_a_callable_that_is_set_on_the_module_lasts_until_the_next(m):
    def first(x):
        return x + 1

    gone = weakref.ref(first)
    m.set_logger(first)
    del first
    assert m.log_it(1) == 2
    m.set_logger(lambda x: 1 / x)
    with pytest.raises(ZeroDivisionError):
        m.log_it(0)
    assert gone() is None and m.log_it(2) == 0.5
    m.set_logger()
    assert m.log_it(2) == 0


def test_a_handle_that_c_lends_is_closed_after_the_callback(forest):
    root, seen = forest.Node(1), []
    root.grow(2)
    root.grow(3)
    known = root.first
    assert root.walk(lambda child: seen.append((child, child.id)) or 0) == 0
    assert seen[0] == (known, 3) and not known.closed and seen[1][0].closed and seen[1][1] == 2


@pytest.mark.parametrize("method", ["listen", "watch"])
def test_a_kept_callable_goes_when_it_is_replaced_or_its_keeper_does(forest, method):
    def register(node, result):
        def listener(given):
            return result

        getattr(node, method)(listener)
        return weakref.ref(listener)

    node = forest.Node()
    first, second = register(node, 1), register(node, 2)
    assert (first(), node.notify(), node.notify_from_thread()) == (None, 2, 2)
    node.close()
    assert second() is None


@pytest.mark.parametrize("method", ["listen", "watch"])
def test_a_cycle_through_a_callable_is_collected_and_the_destructor_can_still_call_it(forest, freed, method):
    calls = []

    def make():
        node = forest.Node(99)
        getattr(node, method)(lambda given: calls.append((given.id, node.closed)) or 0)

    make()
    gc.collect()
    assert (freed(), calls) == ([99], [(99, True)])


def test_a_kept_callable_fails_whichever_call_is_waiting(forest):
    node = forest.Node()
    node.watch(lambda given: 1 / 0)
    for call in node.notify, node.notify_from_thread:
        with pytest.raises(ZeroDivisionError):
            call()
    node.watch(None)
    assert node.notify() == -7


def test_closing_inside_a_callback_waits_for_the_call(forest, freed):
    root = forest.Node(1)
    child = root.spawn(2)
    child.watch(lambda given: root.close() or len(freed()))
    assert child.notify() == 0 and freed() == [2, 1]
    node = forest.Node(3)
    node.watch(lambda given: node.free())
    with pytest.raises(RuntimeError, match="in use"):
        node.notify()


def test_a_callback_without_data_is_found_by_its_handle(forest):
    nodes, heard = [forest.Node(1), forest.Node(2)], []
    for name, node in zip("ab", nodes, strict=True):
        node.set_bell(lambda rung, times, name=name: heard.append((name, rung.id, times)))
    nodes[1].ring(3), nodes[0].ring(4)
    assert heard == [("b", 2, 3), ("a", 1, 4)]


def test_a_failure_in_a_destructors_callback_is_reported(forest, monkeypatch):
    reports = []
    monkeypatch.setattr(sys, "unraisablehook", lambda it: reports.append(it.exc_type))
    node = forest.Node(99)
    node.watch(lambda given: 1 / 0)
    del node
    assert reports == [ZeroDivisionError]


def test_a_child_that_is_dropped_during_another_threads_call_is_freed_by_that_call(forest, freed):
    root, is_inside, may_return, seen = forest.Node(1), threading.Event(), threading.Event(), []
    child = root.spawn(2)
    root.watch(lambda given: is_inside.set() or may_return.wait(30))
    thread = threading.Thread(target=lambda: (root.notify(), seen.extend(freed())))
    thread.start()
    assert is_inside.wait(30)
    del child
    early = freed()
    may_return.set()
    thread.join()
    assert (early, seen) == ([], [2])
