"""Run in a fresh interpreter: imports a generated module, calls each method once, and prints what that took."""

import json
import sys
import time


def private_kilobytes() -> int:
    with open("/proc/self/smaps_rollup", "rb") as status:
        return next(int(line.split()[1]) for line in status if line.startswith(b"Anonymous:"))


def milliseconds_to_import(name: str) -> float:
    start = time.perf_counter()
    __import__(name)
    return (time.perf_counter() - start) * 1e3


def main(name: str) -> None:
    """Standard input has a list of `generate.Call`."""
    calls = json.load(sys.stdin)
    results = {"runtime": milliseconds_to_import("typereg._runtime")} if name.startswith("typereg") else {}
    before = private_kilobytes()
    results["import"] = milliseconds_to_import(name)
    results["memory"] = private_kilobytes() - before
    types = vars(sys.modules[name])
    start = time.perf_counter()
    results["sum"] = sum(getattr(types[each](*values), method)(*arguments) for each, values, method, arguments in calls)
    results["first calls"] = (time.perf_counter() - start) * 1e3
    print(results)


if __name__ == "__main__":
    main(sys.argv[1])
