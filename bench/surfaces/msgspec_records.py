"""Records as msgspec structs. These check no types, and only a frozen one can be hashed."""

import msgspec


class Person(msgspec.Struct, gc=False):
    first: str
    last: str
    age: int


class FrozenPerson(msgspec.Struct, gc=False, frozen=True):
    first: str
    last: str
    age: int
