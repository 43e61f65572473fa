# cython: language_level=3, c_string_type=str, c_string_encoding=utf8, freethreading_compatible=True
# cython: boundscheck=False, wraparound=False, cdivision=True
cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.string cimport strlen

include "cython_calls.pyx"


def nothing():
    pass


def negate(double value):
    return -value


def is_even(int32_t value):
    return value % 2 == 0


def identity(value):
    return value


def widths(int8_t a, uint16_t b, int32_t c, uint64_t d, float e):
    return <double>a + b + c + d + e


def sum8(int64_t a, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f, int64_t g, int64_t h):
    return a + b + c + d + e + f + g + h


def clamp(int64_t value, /, int64_t low=0, *, int64_t high=255):
    return low if value < low else high if value > high else value


def flip(uint64_t bits):
    return bits ^ 1


def length(const char *text):
    return strlen(text)


def text_size(str text not None):
    cdef Py_ssize_t size
    PyUnicode_AsUTF8AndSize(text, &size)
    return size


def echo(const char *text):
    return text


def last_byte(const uint8_t[::1] data not None):
    return data[data.shape[0] - 1] if data.shape[0] else 0


def total(const double[::1] values not None):
    cdef double result = 0
    cdef Py_ssize_t index
    for index in range(values.shape[0]):
        result += values[index]
    return result


# Fused types would dispatch too, but far more slowly.
def rank(value):
    if isinstance(value, int):
        return <int64_t>value + 1
    if isinstance(value, float):
        return <int64_t><double>value + 2
    if isinstance(value, str):
        return strlen(<str>value) + 3
    raise TypeError("expected int, float or str")


def divide(double a, double b):
    if b == 0:
        raise ZeroDivisionError("cannot divide by zero")
    return a / b


def apply(function, value):
    return function(value)


@cython.freelist(128)
cdef class Countdown:
    cdef public int64_t left

    def __cinit__(self, int64_t left):
        self.left = left

    def __iter__(self):
        return self

    def __next__(self):
        if self.left == 0:
            raise StopIteration
        self.left -= 1
        return self.left

    def __len__(self):
        return self.left

    def __getitem__(self, int64_t index):
        return self.left - 1 - index

    def reset(self, int64_t left):
        self.left = left
