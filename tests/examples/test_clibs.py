"""examples-c/clibs.c, against Python's own math and zlib."""

import array
import math
import random
import zlib
from fractions import Fraction

import pytest

RANDOM = random.Random(4)
REALS = [0.0, -0.0, 1.0, -2.5, 5e-324, 1e300, *(RANDOM.uniform(-50, 50) for _ in range(30))]
PAYLOADS = [b"", b"a", b"\0" * 70_000, RANDOM.randbytes(5000), bytearray(b"abc" * 99), array.array("d", REALS)]


@pytest.fixture(scope="module")
def clibs(example):
    return example("clibs")


@pytest.mark.parametrize("name", ["sin", "cos", "tanh", "erf", "fabs", "frexp", "modf"])
def test_functions_of_one_number(clibs, name):
    assert [repr(getattr(clibs, name)(x)) for x in REALS] == [repr(getattr(math, name)(x)) for x in REALS]


@pytest.mark.parametrize("name", ["atan2", "copysign", "nextafter", "hypot"])
def test_functions_of_two_numbers(clibs, name):
    # math.hypot has an algorithm of its own.
    tolerance = 1e-15 if name == "hypot" else 0
    for x in REALS:
        for y in REALS:
            assert math.isclose(getattr(clibs, name)(x, y), getattr(math, name)(x, y), rel_tol=tolerance)


def test_the_rest_of_libm(clibs):
    assert [clibs.ldexp(*clibs.frexp(x)) for x in REALS] == REALS
    assert [clibs.sqrt(abs(x)) for x in REALS] == [math.sqrt(abs(x)) for x in REALS]
    assert clibs.fma(0.1, 10, -1) == float(Fraction(0.1) * 10 - 1) != 0
    assert [clibs.nearest(x) for x in (0.5, -2.5, 2.0**62)] == [1, -3, 2**62]
    assert (clibs.cbrt(-8), clibs.ldexp(3), clibs.pi) == (-2, 3, math.pi)
    assert clibs.atan2(x=0, y=1) == math.pi / 2
    with pytest.raises(ValueError, match=r"^expected a nonnegative input, got -1\.5$"):
        clibs.sqrt(-1.5)


@pytest.mark.parametrize("data", PAYLOADS, ids=range(len(PAYLOADS)))
def test_zlib(clibs, data):
    assert (clibs.crc32(data), clibs.adler32(data)) == (zlib.crc32(data), zlib.adler32(data))
    assert (clibs.crc32(data, 2**32 - 1), clibs.adler32(data, 7)) == (
        zlib.crc32(data, 2**32 - 1),
        zlib.adler32(data, 7),
    )
    assert clibs.decompress(zlib.compress(data)) == bytes(data)
    for level in clibs.Level:
        packed = clibs.compress(data, level=level)
        assert zlib.decompress(packed) == bytes(data)
        assert len(packed) <= clibs.compress_bound(len(bytes(data)))


def test_the_level_reaches_zlib(clibs):
    assert len(clibs.compress(bytes(1000))) < 1000 < len(clibs.compress(bytes(1000), clibs.Level.NONE))
    assert clibs.zlib_version().startswith("1.")


def test_zlib_errors(clibs):
    with pytest.raises(clibs.error, match="-3: data error"):
        clibs.decompress(b"not zlib")
    with pytest.raises(clibs.error, match="-5: buffer error"):
        clibs.decompress(zlib.compress(bytes(100)), limit=99)
    with pytest.raises(MemoryError):
        clibs.decompress(b"", limit=2**63)
    with pytest.raises(TypeError, match=r"^crc32\(\) argument 'data' must be Buffer, not str$"):
        clibs.crc32("text")
