"""Compiles C functions once, and then registers any of them under any signature, each time in a fresh module."""

import re
import sys
import types

RELEASE_GIL, RESULT_OWNED, RESULT_BORROWED = 0x40, 0x80, 0x100

SETUP = """
static int setup(TrModule *module) {
    TrObject *plan = TrObject_Import("probe_plan"), *steps = TrObject_GetAttr(plan, "steps");
    for (TrObject *step; (step = TrObject_Next(steps)); TrObject_Release(step)) {
        TrObject *items = TrObject_Iter(step);
        TrObject *fields[] = {TrObject_Next(items), NULL, NULL};
        fields[1] = TrObject_Next(items);
        fields[2] = TrObject_Next(items);
        TrText signature;
        int64_t index, flags;
        TrObject_AsText(fields[0], &signature);
        TrObject_AsInt(fields[1], &index);
        if (TrObject_AsInt(fields[2], &flags) && table[index].action)
            table[index].action(module);
        else if (!TrErr_Occurred())
            TrModule_RegisterFunction(module, signature.data, table[index].function, (uint32_t)flags, NULL);
        TrObject_Release(TrObject_NewTuple(fields, 3));
        TrObject_Release(items);
    }
    TrObject_Release(steps);
    TrObject_Release(plan);
    return 0;
}
"""


class Probe:
    """`source` has `TR_FUNCTION`s or `TR_BIND`s, and actions: `static void NAME(TrModule *module)`."""

    def __init__(self, build, name, source, **options):
        functions = re.findall(r"^TR_(?:FUNCTION|BIND)\([^,]+, (\w+),", source, re.M)
        actions = re.findall(r"^static void (\w+)\(TrModule \*module\)", source, re.M)
        rows = [f"{{TR_DEF({each}), NULL}}" for each in functions] + [f"{{NULL, {each}}}" for each in actions]
        row_type = "struct { const TrFunctionDef *function; void (*action)(TrModule *); }"
        table = f"static const {row_type} table[] = {{{', '.join(rows)}}};"
        whole = f"#include <typereg.h>\n{source}\n{table}{SETUP}TR_MODULE({name}, setup, TR_MODULE_THREAD_SAFE)\n"
        self.build, self.name, self.entries = build, name, functions + actions
        self.path = build.compile(name, whole, **options)

    def module(self, *steps):
        """Each step is the name of an action or a function, or (signature, C name), or that with flags."""
        steps = [(step, step) if isinstance(step, str) else step for step in steps]
        steps = [(signature, self.entries.index(name), sum(flags)) for signature, name, *flags in steps]
        sys.modules["probe_plan"] = types.SimpleNamespace(steps=iter(steps))
        try:
            return self.build.load(self.name, self.path)
        finally:
            del sys.modules["probe_plan"]

    def function(self, signature, name=None, flags=0, after=()):
        """Register one function, after some other steps."""
        module = self.module(*after, (signature, name or signature, flags))
        return getattr(module, re.match(r"\s*(?:def )?(\w+)", signature)[1])
