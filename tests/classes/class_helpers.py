"""What the tests of classes share, and the Python classes that their C sources import."""

import abc
import copy
import gc
import pickle
from contextlib import contextmanager
from pathlib import Path

HERE = Path(__file__).parent
PROTOCOLS = range(pickle.HIGHEST_PROTOCOL + 1)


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
