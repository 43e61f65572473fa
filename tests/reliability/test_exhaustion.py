"""Under a real limit on memory, and with the library as it is shipped."""

import sys

import pytest
from workloads import binary

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

LIMIT = """
import ctypes, resource, everything as m

def limit(spare):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))

def attempt(operation):
    try:
        operation()
        return "succeeded"
    except Exception as error:
        return type(error).__name__
"""

# What to make first, and a call that needs more than the 16 MB that are then left, in the library if not in CPython.
LARGE = {
    "extra arguments": ("many = (1,) * 5_000_000", "m.count_all(*many)"),
    "arguments of a class": ("many = (1,) * 5_000_000", "m.Resource(*many)"),
    "arguments that no overload takes": ("many = (1,) * 2_000_000", "m.either(*many)"),
    "a keyword that no overload takes": ("long = {'k' * 12_000_000: 1}", "m.either(**long)"),
    "the name of a type": ("odd = type('T' * 30_000_000, (), {})()", "m.norm(odd)"),
    "a message": ("long = 'x' * 30_000_000", "m.complain(long)"),
    "a repr": ("link = m.Link(origin='x' * 30_000_000)", "repr(link)"),
    "a name in a pickle": ("state = (1, 'x y ' + 'z' * 30_000_000, None, 1, 2, 3)", "m.Point().__setstate__(state)"),
    "one large block": ("", "m.scratch(1, 1 << 40)"),
    "many small blocks": ("", "m.scratch(1 << 40, 1)"),
    "many new objects": ("", "m.points(1 << 40)"),
}


@pytest.mark.once
@pytest.mark.parametrize("case", LARGE)
def test_large_input_raises(build, run_python, case):
    binary(build, "everything")
    prepare, operation = LARGE[case]
    result = run_python(f"{LIMIT}{prepare}\nlimit(16 << 20)\nprint(attempt(lambda: {operation}), m.norm())")
    assert result.stdout.split() in [[name, "3.0"] for name in ("MemoryError", "TypeError", "ValueError")]


def test_calls_go_on_when_malloc_has_nothing_left(build, run_python):
    binary(build, "everything")
    code = """
malloc = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("malloc", ctypes.CDLL(None)))
operations = [lambda: m.norm("wrong"), lambda: m.either(None), lambda: m.scratch(1, 1), lambda: m.count_all(*range(50))]
# Python's own pools keep some room, so that it is the library that runs out.
pools = [bytes(size) for _ in range(200) for size in range(1, 470, 8)][::7]
limit(0)
for size in (1 << 16, *range(1024, 0, -16)):
    while malloc(size):
        pass
for _ in range(1000):
    outcomes = [attempt(each) for each in operations]
resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
print(*outcomes, m.count_all(*range(50)))
"""
    said = run_python(LIMIT + code, env={"PYTHONMALLOC": ""}).stdout
    assert said.split() == ["TypeError", "TypeError", "MemoryError", "succeeded", "50"]


def test_nothing_is_reused_while_allocations_are_watched(build, run_python):
    binary(build, "everything")
    code = "import sys, everything as m; print(sys.getrefcount(m.norm()), sys.getrefcount(m.count_all(*[0] * 2000)))"
    assert run_python(code, env={"PYTHONMALLOC": "debug"}).stdout.split() == ["1", "1"]
