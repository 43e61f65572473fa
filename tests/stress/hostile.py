"""Python code that misuses typed objects, classes and functions. It may get any exception, and no crash."""

import contextlib
import copy
import ctypes
import functools
import gc
import itertools
import operator
import pickle
import random
import sys
import threading
import types
import weakref

import subject
from scenario import attempt, fresh, report_only_faults, together

NAMES = ["Plain", "Left", "Right", "Locked", "Record", "Hooked", "Owner", "Stack", "Fault", "Sized", "Hidden", "Empty"]
CLASSES = [getattr(subject, name) for name in NAMES]
OPERATIONS = [repr, hash, len, list, bytes, copy.copy, copy.deepcopy, pickle.dumps, weakref.ref, vars, gc.get_referents]
# These never return, start threads, leak, or need an exception class.
AVOIDED = {"sleep_for_ever", "start_thread", "start_thread_at_exit", "call_in_thread", "use_slice", "use_raise"}
report_only_faults()


def instances(module=subject):
    return [module.hidden() if name == "Hidden" else getattr(module, name)() for name in NAMES]


def functions(module):
    return [it for name, it in vars(module).items() if isinstance(it, types.FunctionType) and name not in AVOIDED]


@functools.cache
def attributes():
    """Return every method, descriptor and slot wrapper of every class, as something to call with an object."""
    found = [it for cls in CLASSES for base in cls.__mro__[:-1] if base.__module__ == "subject" for it in own(base)]
    return [it for it in found if callable(it)]


def own(cls):
    for it in vars(cls).values():
        yield from (it.__get__, it.__set__, it.__delete__) if hasattr(it, "__set__") else [it]


def exercise(it, others=()):
    """Do everything to an object, also through classes that it has nothing to do with."""
    for operation in OPERATIONS:
        attempt(operation, it)
    for other in (it, 1, *others):
        for operation in (operator.add, operator.eq, operator.lt, operator.getitem):
            attempt(operation, it, other)
            attempt(operation, other, it)
    for attribute in attributes():
        attempt(attribute, it)
        attempt(attribute, it, it)
        attempt(attribute, it, 1)
    attempt(subject.bump_found, subject.Plain(), it)
    attempt(subject.bump_five, it, it, it, it, it)
    attempt(subject.use_close, it)


def derive(*bases, metaclass=None, **namespace):
    made = attempt(metaclass or types.new_class, "Derived", bases, *[namespace] * bool(metaclass),
                   **({} if metaclass else {"exec_body": lambda body: body.update(namespace)}))  # fmt: skip
    return made if isinstance(made, type) else None


def check_wrong_objects():
    strangers = [None, 1, "text", (), [], {}, object(), ValueError(), subject, subject.integer, *CLASSES]
    for it in [*strangers, *instances(), *instances(fresh())]:
        exercise(it, instances())
        for function in functions(subject):
            attempt(function, it)
        for attribute in own(type(subject.integer)):
            if callable(attribute) and it is not subject.integer:
                attempt(attribute, it)
                attempt(attribute, it, it)
    assert isinstance(attempt(subject.Plain.bump, subject.Locked()), TypeError)
    assert isinstance(attempt(subject.Plain.bump, fresh().Plain()), TypeError)


def check_another_classes_new():
    root = subject.Left.__base__
    makers = [object, list, Exception, BaseException, root, subject.Sized.__base__, *CLASSES]
    targets = [type(subject.integer), root, derive(root), subject.Sized.__base__, *CLASSES]
    for cls in CLASSES:
        targets += [derive(cls, __new__=lambda cls: None), derive(derive(), cls), derive(subject.Empty, cls)]
    for maker, target in itertools.product(makers, filter(None, targets)):
        made = attempt(maker.__new__, target)
        if type(made) is target:
            exercise(made)
    for cls in CLASSES[:-1]:
        assert isinstance(attempt(object.__new__, cls), TypeError), cls


def check_assigning_class():
    root = subject.Left.__base__
    choices = [(cls,) for cls in [*CLASSES, object, list, root]] + [
        (subject.Left, subject.Right),
        (subject.Empty, root),
    ]
    classes = [derive(*bases, **slots) for bases in choices for slots in ({}, {"__slots__": ()})]
    classes = [*filter(None, classes), *CLASSES, subject.Sized.__base__]
    changed = 0
    for old, new in itertools.permutations(classes, 2):
        it = attempt(old)
        if type(it) is old and attempt(setattr, it, "__class__", new) is None:
            changed += 1
            exercise(it, [attempt(new)])
    assert changed > 10


def check_assigning_bases():
    choices = [(cls,) for cls in [*CLASSES, object, subject.Left.__base__]] + [(subject.Left, subject.Right)]
    changed = 0
    for old, new in itertools.permutations(choices, 2):
        cls = derive(*old)
        before = attempt(cls)
        if attempt(setattr, cls, "__bases__", new) is None:
            changed += 1
            exercise(before, [attempt(cls)])
            exercise(attempt(cls), [before])
    for cls in CLASSES:
        attempt(setattr, cls, "__bases__", (object,))
        exercise(attempt(cls))
    assert changed > 5


def check_a_custom_mro():
    def with_order(order):
        return type("Meta", (type(subject.Sized),), {"mro": lambda cls: [cls, *order, object]})

    made = 0
    for base, claimed in itertools.product([object, *CLASSES], [None, *CLASSES]):
        for order in ([claimed], [claimed, base], [base, claimed, claimed]) if claimed else [[]]:
            if cls := derive(base, metaclass=with_order([it for it in order if it is not object])):
                made += 1
                for it in (attempt(cls), attempt(base.__new__, cls)):
                    if type(it) is cls:
                        exercise(it)
    assert made > 20


def check_a_class_that_goes_during_a_call():
    for base, use in itertools.product([subject.Hooked, subject.Right], [*OPERATIONS, lambda it: it.__replace__()]):
        other, armed = derive(base), []

        def strike(*_, other=other, armed=armed, **__):
            if armed:
                armed.pop().__class__ = other
                gc.collect()
            return 0

        item = derive(__hash__=strike, __repr__=lambda _: str(strike()), __deepcopy__=strike)()
        it = derive(base, __new__=lambda cls, base=base, other=other, **_: [base.__new__(other), strike()][0])
        it = base.__new__(it)
        it.item = item
        armed.append(it)
        attempt(use, it)


def check_what_the_collector_reveals():
    module = fresh()
    for function in functions(module):
        attempt(function, *range(9))
        repr(function)
        for revealed in gc.get_referents(function):
            if type(revealed) is dict:
                for junk in (1, None, divmod):
                    revealed.update(dict.fromkeys([*revealed, "__code__", "twin", "assigned annotate"], junk))
                    for use in (repr, pickle.dumps, lambda it: it(*range(9)), lambda it: it.__annotations__):
                        attempt(use, function)
                    revealed.pop("twin")
                    attempt(function, *range(9))
    keepers = {f"<class 'typereg.{name}'>" for name in ("interpreter", "registry", "layout")}
    internal = [it for it in gc.get_objects() if repr(type(it)) in keepers]
    assert {repr(type(it)) for it in internal} == keepers
    for it in internal:
        exercise(it)
        assert isinstance(attempt(type(it)), TypeError)
        assert isinstance(attempt(object.__new__, type(it)), TypeError)
        assert isinstance(attempt(setattr, it, "__class__", derive()), TypeError)
        assert derive(type(it)) is None


def check_reentry():
    """Each operation runs Python code halfway, which does each of the others to the same object."""
    pending = []

    def strike(*_):
        while pending:
            attempt(*pending.pop())
        return 1

    hooks = dict.fromkeys(["__index__", "__hash__", "__eq__", "__lt__", "__call__", "__del__", "__deepcopy__"], strike)
    trap = derive(**hooks, __repr__=lambda _: str(strike()))
    state = subject.Record().__getstate__()
    operations = [
        *OPERATIONS,
        lambda it: it.__init__(trap(), trap()),
        lambda it: it.__init__(trap()),
        lambda it: it.__init__(weight=trap()),
        lambda it: it.__setstate__((*state[:3], trap(), trap(), trap(), "")),
        lambda it: it == type(it)(trap()),
        lambda it: it.run(trap()),
        lambda it: it.close(),
        lambda it: setattr(it, "item", trap()),
        lambda it: setattr(it, "hook", trap()),
        lambda it: setattr(it, "left", trap()),
        lambda it: vars(it).clear(),
        lambda it: gc.collect(0),
    ]
    for cls in (subject.Record, subject.Hooked, subject.Owner, subject.Locked, subject.Stack, subject.Fault):
        for outer, inner in itertools.product(operations, repeat=2):
            it = cls(trap())
            pending[:] = [(inner, it)]
            attempt(outer, it)
            pending.clear()
    del it
    gc.collect()
    assert subject.owners() == 0


def check_resurrection():
    risen = []
    for cls, in_cycle in itertools.product(CLASSES, [False, True]):
        it = attempt(derive(cls, __del__=lambda self: risen.append(self)))
        it.itself = it if in_cycle else None
        del it
    gc.collect()
    assert len(risen) == 2 * (len(CLASSES) - 1)
    for it in risen[:]:
        exercise(it)
    risen.clear()

    # A destructor runs while the collector takes a cycle apart, and hands out what is left of it.
    for position in range(len(CLASSES)):
        ring = instances()[:position]
        ring += [subject.Owner(risen.extend, ring), *instances()[position:]]
        for it in ring:
            attempt(setattr, it, "item", ring)
        ring.append(subject.Owner(risen.extend, tuple(ring)))
        del ring, it
        gc.collect()
    assert len(risen) > len(CLASSES)
    for it in risen[:]:
        exercise(it)


def check_use_after_the_module_is_collected():
    """A destructor can keep a module's objects after the collector has cleared any of them. This clears each sort."""
    get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))

    def clear(it):
        ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object)(get_slot(type(it), 51))(it)

    for cleared in ({"registry"}, {"module"}, {"function"}, {"registry", "module", "function"}):
        module = fresh()
        kept, calls = instances(module), functions(module)
        methods = [it for each in kept for it in own(type(each)) if callable(it)]
        [registry] = [it for it in gc.get_referents(module.count) if type(it).__name__ == "registry"]
        level = module.Level.LOW
        for it in [registry, module, *calls, *methods]:
            if type(it).__name__ in cleared and type(it) is not types.FunctionType:
                clear(it)
        for call in [*calls, *methods, *map(type, kept)]:
            for name in ("__doc__", "__annotations__", "__code__", "__defaults__", "__globals__", "__overloads__"):
                attempt(getattr, call, name)
            attempt(call)
            for it in [*kept, 1, level]:
                attempt(call, it)
                attempt(call, it, it)
        for it in kept:
            exercise(it)
            exercise(attempt(derive(type(it))))


def check_what_outlives_its_module_works():
    for pick, use in [
        (lambda module: module.Plain(1, 2), lambda it: (it + it).sum == 6),
        (lambda module: module.ZERO, lambda it: (it + it).sum == 0),
        (lambda module: module.summed, lambda it: it() == 3),
        (lambda module: module.summed.__defaults__, lambda it: it[0].sum == 3),
        (lambda module: vars(module.Plain)["left"], lambda it: it.__get__(it.__objclass__(4)) == 4),
        (lambda module: memoryview(module.Owner()), lambda it: it.obj.run() == it[0] == 1),
        (lambda module: module.level, lambda it: it().name == "HIGH"),
        (lambda module: derive(module.Left, module.Right)(), lambda it: it.bump_both() or it.up == 1),
        (only_the_constant, lambda it: (it["ZERO"] + it["ZERO"]).sum == 0),
    ]:
        it = pick(fresh())
        gc.collect()
        gc.collect()
        assert use(it)


def only_the_constant(module):
    namespace = vars(module)
    for name in set(namespace) - {"ZERO"}:
        del namespace[name]
    return namespace


def check_recursion_with_no_python_frame():
    def cases():
        for name in ("integer", "either", "unbox", "use_int"):
            yield getattr(subject, name), derive(__index__=getattr(subject, name))()
        for hook, name in {
            "__float__": "real",
            "__fspath__": "path",
            "__len__": "use_length",
            "__hash__": "use_hash",
            "__bool__": "use_truth",
            "__repr__": "use_repr",
            "__next__": "use_next",
            "__call__": "call_released",
        }.items():
            yield getattr(subject, name), derive(**{hook: getattr(subject, name)})()
        yield subject.use_float, derive(__float__=subject.use_float)()
        sliced = derive(__index__=subject.use_slice)()
        sliced.slice = slice(sliced)
        yield subject.use_slice, sliced
        if sys.version_info >= (3, 12):
            holder = derive()()
            type(holder).__buffer__ = staticmethod(lambda _: subject.buffer(holder))
            yield subject.buffer, holder
        yield derive(subject.Hooked, __post_init__=subject.Hooked.__init__), None
        attempt(subject.count, 1)
        [remembered] = [it for it in gc.get_referents(subject.count) if type(it) is dict]
        remembered["twin"] = subject.count
        yield subject.count, 1
        nested = None
        for _ in range(20_000):
            nested = subject.Hooked(nested)
        yield from ((use, nested) for use in (repr, hash, copy.deepcopy, lambda it: it < it.item))

    def run(_):
        for function, argument in cases():
            assert isinstance(attempt(function, argument), RecursionError), (function, type(argument))

    # Only from 3.14 does CPython measure the stack. Before, it counts levels against the usual 8 MiB.
    threading.stack_size(1 << 20 if sys.version_info >= (3, 14) else 8 << 20)
    together(1, run)


def check_long_chains():
    gc.disable()

    def through_attribute(link, name):
        return lambda rest: [it := link(), setattr(it, name, rest)][0]

    links = [subject.Hooked, subject.Stack, subject.Fault, subject.Sized, lambda rest: subject.Owner(None, rest)]
    links += [through_attribute(subject.Right, "item"), through_attribute(subject.Record, "extra")]
    for link in links:
        head = None
        for _ in range(20_000):
            head = link(head)
        del head

    # Each destructor closes the next object. The `RecursionError` leaves too little stack for a hook to run.
    head, sys.stderr, sys.unraisablehook = subject.Owner(), None, sys.__unraisablehook__
    for _ in range(20_000):
        head = subject.Owner(subject.use_close, head)
    head.close()
    del head
    sys.stderr = sys.__stderr__
    assert subject.owners() == 0


def check_damaged_pickles():
    choose = random.Random(1)
    junk = [None, -1, 2**70, 1.5, "", "item", "item item", "\ud800", "x" * 99, b"", (), ({}, {}), ({1: 2}, {3: 4}), []]
    originals = [it for it in instances() if isinstance(attempt(pickle.dumps, it), bytes)]
    assert len(originals) == len(CLASSES) - 2
    for original in originals:
        for _ in range(300):
            state = list(original.__getstate__())
            start = choose.randrange(len(state) + 1)
            state[start : start + choose.randrange(3)] = choose.choices(junk, k=choose.randrange(3))
            it = type(original).__new__(type(original))
            attempt(it.__setstate__, tuple(state))
            for operation in OPERATIONS:
                attempt(operation, it)
        for other in originals:
            attempt(copy.copy(original).__setstate__, other.__getstate__())
        whole = pickle.dumps(original, 2)
        for end in range(len(whole)):
            with contextlib.suppress(EOFError, pickle.UnpicklingError):
                pickle.loads(whole[:end])
                raise AssertionError("half a pickle loaded")
