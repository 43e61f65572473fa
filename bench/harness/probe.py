"""Run in a fresh interpreter: imports a generated module, calls each method once, and prints what that took."""

import sys
import time


def private_kilobytes() -> int:
    with open("/proc/self/smaps_rollup", "rb") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(b"Anonymous:"))


def milliseconds_to_import(name: str) -> float:
    start = time.perf_counter()
    __import__(name)
    return (time.perf_counter() - start) * 1e3


def main(name: str, *arities: str) -> None:
    results = {"runtime": milliseconds_to_import("typereg._runtime")} if name.startswith("typereg") else {}
    before = private_kilobytes()
    results["import"] = milliseconds_to_import(name)
    results["memory"] = private_kilobytes() - before
    types = [value for key, value in vars(sys.modules[name]).items() if key.startswith("T")]
    calls = [(f"m{index}", (1, 2, 3)[: int(arity)]) for index, arity in enumerate(arities)]
    start = time.perf_counter()
    results["sum"] = sum(getattr(each(1, 2), method)(*arguments) for each in types for method, arguments in calls)
    results["first calls"] = (time.perf_counter() - start) * 1e3
    print(results)


if __name__ == "__main__":
    main(*sys.argv[1:])
