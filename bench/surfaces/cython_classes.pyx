# cython: language_level=3, c_string_encoding=utf8, freethreading_compatible=True, cdivision=True
cimport cython
from libc.stdint cimport int64_t
from libc.stdlib cimport calloc, free
from libc.string cimport strlen


@cython.freelist(128)
cdef class Tally:
    cdef int64_t *counts
    cdef readonly size_t size

    def __cinit__(self, size_t size):
        self.size = size
        self.counts = <int64_t *>calloc(size, sizeof(int64_t))
        if not self.counts:
            raise MemoryError

    def __dealloc__(self):
        free(self.counts)

    @property
    def head(self):
        return self.counts[0]

    @head.setter
    def head(self, int64_t count):
        self.counts[0] = count

    def get(self, size_t index):
        return self.counts[index] if index < self.size else -1

    def blank(self):
        return Tally.__new__(Tally, self.size)

    @staticmethod
    def bytes_for(size_t size):
        return size * sizeof(int64_t)

    def __call__(self, size_t index):
        return self.counts[index] if index < self.size else -1

    def __getitem__(self, size_t index):
        return self.counts[index] if index < self.size else -1

    def __setitem__(self, size_t index, int64_t count):
        if index < self.size:
            self.counts[index] = count

    def __iadd__(self, int64_t count):
        self.counts[0] += count
        return self

    def __len__(self):
        return self.size

    def __eq__(self, other):
        return self.size == (<Tally>other).size if isinstance(other, Tally) else NotImplemented

    def __hash__(self):
        return self.size

    def __contains__(self, int64_t count):
        return self.counts[0] == count


def first_of(Tally tally not None, Tally other not None):
    return tally.counts[0] + other.counts[0]


cdef inline Point point(double x, double y):
    cdef Point made = Point.__new__(Point)
    made.x = x
    made.y = y
    return made


@cython.freelist(128)
cdef class Point:
    cdef public double x, y

    def __cinit__(self, double x=0.0, double y=0.0):
        self.x = x
        self.y = y

    def __mul__(self, double by):
        return point(self.x * by, self.y * by)

    def __rmul__(self, double by):
        return point(self.x * by, self.y * by)

    def __neg__(self):
        return point(-self.x, -self.y)

    def __bool__(self):
        return self.x != 0 or self.y != 0


def polar(double x, double y, double radius):
    return point(x * radius, y * radius)


cdef int64_t held = 0


def swap_ticket(int64_t ticket):
    global held
    cdef int64_t old = held
    held = ticket
    return old


def split(int64_t value):
    return value // 16, value % 16


def measure(str text):
    return 0 if text is None else strlen(text)


def numbers(int64_t count):
    cdef int64_t number
    return [number for number in range(count)]
