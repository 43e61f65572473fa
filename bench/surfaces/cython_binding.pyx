# cython: language_level=3, freethreading_compatible=True
cimport cython
from libc.stdint cimport int64_t


cdef extern from "counter.h":
    ctypedef struct counter
    counter *c_new "counter_new"()
    void counter_free(counter *it)
    int64_t c_add "counter_add"(counter *it, int step)
    int64_t counter_feed(counter *it, int times, int (*source)(void *, int) except? -1, void *data) except *


cdef int ask(void *data, int index) except? -1:
    return (<object>data)(index)


@cython.freelist(128)
cdef class Counter:
    cdef counter *it

    def __cinit__(self):
        self.it = c_new()
        if not self.it:
            raise MemoryError

    def __dealloc__(self):
        counter_free(self.it)

    def add(self, int step):
        return c_add(self.it, step)

    def feed(self, int times, source):
        return counter_feed(self.it, times, ask, <void *>source)


def counter_new():
    return Counter()


def counter_add(Counter it not None, int step):
    return c_add(it.it, step)
