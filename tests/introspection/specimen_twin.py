"""Part of specimen.c, written in Python."""

from dataclasses import KW_ONLY, dataclass


def scale(value: float, /, by: float = 2.0, *, negate: bool = False) -> float:
    """Multiply a value.

    Args:
        value: What to multiply.

    >>> scale(1.5)
    3.0
    """
    return value * (-by if negate else by)


def twice(n: int) -> int:
    return 2 * n


def same(it: object) -> object:
    return it


def gather(first: list[int] | None, *rest: str, key: str | None = None, **options: float) -> tuple:
    return first, rest, key or "", options


def fail() -> None:
    raise ValueError("it failed")


def split(n: int) -> tuple[int, int]:
    return divmod(n, 10)


@dataclass(eq=False)
class Tally:
    """A running total."""

    total: int = 0
    _: KW_ONLY
    label: str = ""
    list: float = 0.0

    def add(self, amount: int = 1) -> int:
        """Add to it.

        >>> Tally(1).add()
        2
        """
        self.total += amount
        return self.total

    def __getitem__(self, index: int, /) -> int:
        return self.total + index

    @staticmethod
    def twice(n: int) -> int:
        return 2 * n


class Sealed:
    def __init__(self, value: float, *, negate: bool = False) -> None:
        pass


class Bare:
    pass
