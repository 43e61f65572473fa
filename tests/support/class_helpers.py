"""What the tests of classes share, and the Python classes that their C sources import."""

import abc
import copy
import gc
import pickle
from contextlib import contextmanager

PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)

# The integer types of sorts.c, and the numbers at which a C type or CPython's digits run out.
INTEGERS = {f"int{bits}_t": range(-(2 ** (bits - 1)), 2 ** (bits - 1)) for bits in (8, 16, 32, 64)}
INTEGERS |= {f"uint{bits}_t": range(2**bits) for bits in (8, 16, 32, 64)}
POWERS = (0, 7, 8, 10, 15, 16, 30, 31, 32, 60, 61, 63, 64, 90)
EDGES = [sign * 2**bits + step for sign in (1, -1) for bits in POWERS for step in (-1, 0, 1)]


def outcome(action, *arguments):
    """What a call returns, or the class of what it raises."""
    try:
        return action(*arguments)
    except Exception as error:
        return type(error)


def copies(original):
    """Every kind of copy that goes all the way down."""
    return [copy.deepcopy(original), *(pickle.loads(pickle.dumps(original, protocol)) for protocol in PROTOCOLS)]


@contextmanager
def listening(*modules):
    """Collect the events that these modules' C functions tell of."""
    events = []
    for module in modules:
        module.listen(events.append)
    try:
        yield events
    finally:
        for module in modules:
            module.listen(None)


class Witness:
    """Counts its live instances. A weak reference would not do: it dies even if the cycle is never broken."""

    @classmethod
    def alive(cls):
        gc.collect()
        return sum(type(each) is cls for each in gc.get_objects())


class Named:
    def __set_name__(self, owner, name):
        self.place = (owner.__name__, name)


class Plugin(abc.ABC):
    """A Python base with all the hooks that a class statement runs."""

    def __init_subclass__(cls):
        super().__init_subclass__()
        cls.plugin_name = cls.__name__.lower()

    def __new__(cls, *args, **kwargs):
        made = super().__new__(cls)
        made.trail = ["new"]
        return made

    @abc.abstractmethod
    def save(self, log):
        log.append("Plugin")


class Slotted:
    __slots__ = ("slot",)


class Forgetful:
    def __reduce__(self):
        return type(self), ()
