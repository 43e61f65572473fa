"""The calls in pure Python, which show how well the interpreter and the machine themselves scale over threads."""


def add(a: int, b: int) -> int:
    return a + b


def mixed(count: int, scale: float, name: str, flag: bool = False, offset: int = 0) -> float:
    return count * scale + ord(name[0]) + flag + offset


class Vec:
    __slots__ = ("x", "y")

    def __init__(self, x: float, y: float) -> None:
        self.x = x
        self.y = y

    def norm2(self) -> float:
        return self.x * self.x + self.y * self.y

    def dot(self, other: "Vec") -> float:
        return self.x * other.x + self.y * other.y

    def __add__(self, other: "Vec") -> "Vec":
        return Vec(self.x + other.x, self.y + other.y)
