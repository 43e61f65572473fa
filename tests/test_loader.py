"""The portable loader and the runtime that it fetches."""

import ctypes

PROBE = """
#include <typereg_api.h>
uint32_t level(void) { return TrRuntime_Version(); }
"""


def test_an_export_is_reached_through_the_table(build):
    from typereg._library import export

    level = ctypes.PyDLL(str(build.compile("probe", PROBE))).level()
    assert level == export("TrRuntime_Version", ctypes.c_uint32)() >= 1


def test_a_missing_runtime_says_what_to_install(build, python):
    code = f"import ctypes; ctypes.PyDLL({str(build.compile('probe', PROBE))!r}).level()"
    error = python("-S", "-c", code, check=False).stderr.splitlines()[-1]
    assert error.startswith("ImportError: this extension needs the package typereg: install typereg>=")
    assert "No module named 'typereg'" in error
