# cython: language_level=3, c_string_encoding=utf8, freethreading_compatible=True
cimport cython
from libc.stdint cimport int64_t


def add(int64_t a, int64_t b):
    return a + b


def mixed(int64_t count, double scale, const char *name, bint flag=False, int64_t offset=0):
    return count * scale + name[0] + flag + offset


@cython.freelist(128)
cdef class Vec:
    cdef public double x, y

    def __cinit__(self, double x=0.0, double y=0.0):
        self.x = x
        self.y = y

    def norm2(self):
        return self.x * self.x + self.y * self.y

    def dot(self, Vec other not None):
        return self.x * other.x + self.y * other.y

    def __add__(self, Vec other not None):
        cdef Vec total = Vec.__new__(Vec)
        total.x = self.x + other.x
        total.y = self.y + other.y
        return total
