# cython: language_level=3, freethreading_compatible=True
cimport cython
from libc.stdint cimport int64_t


@cython.freelist(128)
@cython.dataclasses.dataclass
cdef class Person:
    first: str
    last: str
    age: int64_t


@cython.freelist(128)
@cython.dataclasses.dataclass(frozen=True)
cdef class FrozenPerson:
    first: str
    last: str
    age: int64_t
