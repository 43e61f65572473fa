"""The examples that are whole classes: lru.c, zstream.c and matrix.c."""

import copy
import gc
import gzip
import operator
import pickle
import random
import threading
import weakref
import zlib
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor

import pytest


@pytest.fixture
def lru(example):
    return example("lru")


@pytest.fixture
def zstream(example):
    return example("zstream")


@pytest.fixture
def matrix(example):
    return example("matrix").Matrix


class Thing:
    pass


def test_cache_follows_an_ordered_dict(lru):
    rng, evicted, expected = random.Random(1), [], []
    cache, model = lru.Cache(40, lambda *item: evicted.append(item)), OrderedDict()
    for step in range(3000):
        key, action = rng.choice([rng.randrange(60), (rng.randrange(9),), -rng.randrange(4)]), rng.randrange(4)
        assert (key in cache) == (key in model)
        if action < 2:
            cache[key] = model[key] = step
            model.move_to_end(key)
            if len(model) > 40:
                expected.append(model.popitem(last=False))
        elif key not in model:
            with pytest.raises(KeyError) as caught:
                (operator.getitem if action == 2 else operator.delitem)(cache, key)
            assert caught.value.args == (key,)
            assert cache.get(key, step) == step
        elif action == 2:
            model.move_to_end(key)
            assert cache[key] == model[key]
        else:
            del cache[key], model[key]
        assert len(cache) == len(model)
    assert list(cache) == list(model)
    assert evicted == expected != []


def test_cache_counts_and_refuses(lru):
    cache = lru.Cache(2)
    cache["a"] = 1
    assert (cache.get("a"), cache.get("b")) == (1, None)
    with pytest.raises(TypeError, match="unhashable"):
        cache[[]]
    assert repr(cache) == "Cache(capacity=2, hits=1, misses=1, on_evict=None)"
    with pytest.raises(ValueError, match="at least 1"):
        lru.Cache(0)
    with pytest.raises(TypeError, match="on_evict"):
        cache.on_evict = 3
    with pytest.raises(TypeError, match="cannot create"):
        lru.Keys()
    with pytest.raises(TypeError, match="cannot pickle"):
        pickle.dumps(cache)


def test_cache_iterator_keeps_the_cache_and_notices_changes(lru):
    cache = lru.Cache(5)
    cache[1] = cache[2] = None
    keys, stale = iter(cache), iter(cache)
    assert iter(keys) is keys
    assert next(stale) == 1
    del cache[2]
    with pytest.raises(RuntimeError, match="during iteration"):
        next(stale)
    keys = iter(cache)
    del cache, stale
    assert list(keys) == [1]


def test_cache_survives_code_that_changes_it(lru):
    class Meddler:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            cache.clear()
            return True

    cache = lru.Cache(1, lambda key, value: cache.clear() or 1 / 0)
    cache[Meddler()] = 1
    assert Meddler() not in cache
    cache[1] = 1
    with pytest.raises(ZeroDivisionError):
        cache[2] = 2
    assert len(cache) == 0


@pytest.mark.parametrize("through", ["key", "value", "callback", "iterator"])
def test_cache_cycles_are_collected(lru, through):
    cache, thing = lru.Cache(3), Thing()
    cache["thing"] = thing
    if through == "callback":
        cache.on_evict = cache.get
    else:
        cache[cache if through == "key" else 0] = {"value": cache, "iterator": iter(cache)}.get(through)
    address, gone = id(thing), weakref.ref(cache)
    del cache, thing
    gc.collect()
    assert gone() is None
    assert not [each for each in gc.get_objects() if type(each) is Thing and id(each) == address]


def test_cache_is_shared_between_threads(lru):
    evicted = []
    cache = lru.Cache(16, lambda key, value: evicted.append(key))

    def work(first):
        for key in range(first, first + 500):
            cache[key] = key
            assert cache.get(key, key) == key

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(0, 2000, 500)))
    assert sorted([*evicted, *cache]) == list(range(2000))


DATA = random.Random(2).randbytes(50_000) + b"abc" * 100_000


@pytest.mark.parametrize("is_gzip", [False, True])
def test_streams_agree_with_the_standard_library(zstream, is_gzip):
    with zstream.Compressor(6, gzip=is_gzip) as compressor:
        pieces = [compressor.compress(memoryview(DATA)[at : at + 70_000]) for at in range(0, len(DATA), 70_000)]
        packed = b"".join([*pieces, compressor.compress(b""), compressor.flush()])
        assert compressor.total_in == len(DATA)
        with pytest.raises(ValueError, match="finished"):
            compressor.compress(b"more")
    assert (gzip if is_gzip else zlib).decompress(packed) == DATA
    reader = zstream.Decompressor()
    assert reader.decompress(bytearray(packed[:999])) + reader.decompress(packed[999:] + b"tail") == DATA
    assert (reader.decompress(b"!"), reader.eof, reader.trailing) == (b"", True, 5)


def test_a_flush_that_does_not_finish(zstream):
    compressor, reader = zstream.Compressor(), zstream.Decompressor()
    assert reader.decompress(compressor.compress(b"hello") + compressor.flush(finish=False)) == b"hello"
    assert not reader.eof


def test_stream_errors(zstream):
    with pytest.raises(zstream.Error, match="incorrect header"):
        zstream.Decompressor().decompress(b"not zlib")
    with pytest.raises(ValueError, match="not 12"):
        zstream.Compressor(12)
    with zstream.Compressor() as compressor:
        assert not compressor.closed
    assert compressor.closed
    with pytest.raises(ValueError, match="closed Compressor"):
        compressor.flush()


def test_threads_take_turns_on_one_stream(zstream):
    compressor, lock, outputs = zstream.Compressor(1), threading.Barrier(4), []

    def work(_):
        lock.wait()
        outputs.extend(len(compressor.compress(DATA)) for _ in range(5))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    # Every call gives the same data, so whatever their order, whole calls make the stream that one thread makes.
    alone = zstream.Compressor(1)
    assert sorted(outputs) == sorted(len(alone.compress(DATA)) for _ in range(20))
    assert compressor.flush() == alone.flush()


def test_matrix_arithmetic(matrix):
    a, b = matrix([[1, 2], [3, 4]]), matrix([(0.5, 0), (0, 2)])
    assert (a @ b).tolist() == [[0.5, 4], [1.5, 8]]
    assert a + a == 2 * a == a * 2.0 != a
    assert (a - b) @ matrix.identity(2) == a + -b
    assert matrix([[1, 2, 3]]).T.tolist() == [[1], [2], [3]]
    same = a
    a += a
    a[-1, 0] = 9
    assert a is same
    assert (a[0, 1], a[1, 0], repr(a)) == (4, 9, "Matrix(rows=2, columns=2)")
    assert a != "a"


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("a + 1", TypeError, "unsupported operand"),
        ("a * a", TypeError, "unsupported operand"),
        ("hash(a)", TypeError, "unhashable"),
        ("a + a.T", ValueError, "differ in shape"),
        ("a @ a", ValueError, "as many columns"),
        ("a[1, 0]", IndexError, "out of range"),
        ("a[0]", TypeError, r"must be tuple\[int, int\], not int"),
        ("M([[1], [2, 3]])", ValueError, "differ in length"),
        ("M([['1']])", TypeError, "not str"),
        ("M([])", ValueError, "at least one"),
        ("M(3)", TypeError, "has no len"),
        ("M.identity(2**40)", MemoryError, None),
        ("M.__new__(M) + a", RuntimeError, "not initialised"),
    ],
)
def test_matrix_errors(matrix, code, error, message):
    with pytest.raises(error, match=message):
        eval(code, {"M": matrix, "a": matrix([[1, 2]])})


def test_matrix_view_keeps_its_owner(matrix):
    view = memoryview(matrix([[1, 2, 3], [4, 5, 6]]))
    gc.collect()
    view[1, 2] = 7
    assert (view.format, view.shape, view.strides) == ("d", (2, 3), (24, 8))
    assert view.tolist() == view.obj.tolist() == [[1, 2, 3], [4, 5, 7]]


@pytest.mark.once
def test_numpy_shares_a_matrix(matrix):
    import numpy as np

    a = matrix(np.arange(6.0).reshape(2, 3))
    shared = np.asarray(a)
    shared[0, 0] = 10
    assert a[0, 0] == 10
    assert np.array_equal(np.asarray(a @ a.T), shared @ shared.T)


def test_matrix_pickles(matrix, run_python):
    a = matrix([[1, 2], [3, 4.5]])
    named = type("Named", (matrix,), {})(a.tolist())
    named.name = "a"
    assert (copy.deepcopy(named), copy.deepcopy(named).name) == (a, "a")
    assert all(pickle.loads(pickle.dumps(a, protocol)) == a for protocol in range(pickle.HIGHEST_PROTOCOL + 1))
    result = run_python("""
        import multiprocessing, operator
        from matrix import Matrix
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(operator.matmul, (Matrix([[1, 2]]), Matrix([[3], [4]]))).tolist())
    """)
    assert result.stdout == "[[11.0]]\n"
