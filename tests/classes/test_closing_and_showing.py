"""`with` and `close()`, and the `repr` of objects that are closed or hold what Python could not have put there."""

import pytest

from probe import Probe

SOURCE = """
#include <string.h>
typedef struct { int number; } File;
static int flushes;
TR_FUNCTION(int, take_flushes, void) { int count = flushes; return flushes = 0, count; }
TR_FUNCTION(void, file_del, File *self) { (void)self; }
TR_FUNCTION(const char *, file_repr, const File *self) { return (void)self, "open"; }
TR_FUNCTION(void, file_close, TrCall *call, File *self) {
    flushes++;
    if (self->number < 0)
        TrErr_Set(TR_EXC_VALUE, "cannot flush");
    else
        TrObject_Close(TrCall_Self(call));
}
static void files(TrModule *module) {
    for (int is_written = 0; is_written < 2; is_written++) {
        TrType *type = TrType_Setup(module, is_written ? "Written" : "Derived", TR_STRUCT(File));
        TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_CLOSE | TR_DERIVE_REPR | TR_DERIVE_INIT);
        TrType_RegisterMember(type, "number = 0", TR_FIELD(File, number), 0, NULL);
        TrType_RegisterMethod(type, "__del__", TR_DEF(file_del), 0, NULL);
        if (is_written) {
            TrType_RegisterMethod(type, "close", TR_DEF(file_close), 0, NULL);
            TrType_RegisterMethod(type, "__repr__", TR_DEF(file_repr), 0, NULL);
        }
        TrType_Ready(&type);
    }
}
TR_FUNCTION(void, file_init, File *self) { (void)self; }
static void unmade(TrModule *module) {
    TrType *type = TrType_Setup(module, "Unmade", TR_STRUCT(File));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_REPR);
    TrType_RegisterMember(type, "number", TR_FIELD(File, number), 0, NULL);
    TrType_RegisterMethod(type, "__init__", TR_DEF(file_init), 0, NULL);
    TrType_Ready(&type);
}

typedef struct { char array[8]; const char *pointer; TrText sized; } Label;
TR_FUNCTION(void, label_set, Label *self, TrBytes text) {
    memcpy(self->array, text.data, text.size);
    self->pointer = self->array, self->sized = (TrText){self->array, text.size};
}
static void labels(TrModule *module) {
    TrType *type = TrType_Setup(module, "Label", TR_STRUCT(Label));
    TrType_Register(type, TR_TP_DERIVE, TR_DERIVE_REPR | TR_DERIVE_ORDER | TR_DERIVE_HASH);
    TrType_RegisterMember(type, "array", TR_FIELD(Label, array), 0, NULL);
    TrType_RegisterMember(type, "pointer", TR_FIELD(Label, pointer), TR_READONLY, NULL);
    TrType_RegisterMember(type, "sized", TR_FIELD(Label, sized), TR_READONLY, NULL);
    TrType_RegisterMethod(type, "set", TR_DEF(label_set), 0, NULL);
    TrType_Ready(&type);
}
"""


@pytest.fixture
def m(build):
    module = Probe(build, "closing_and_showing", SOURCE).module("take_flushes", "files", "unmade", "labels")
    module.take_flushes()
    return module


def test_with_calls_a_written_close(m):
    with m.Written() as file:
        pass
    assert (m.take_flushes(), file.closed) == (1, True)
    with m.Written() as file:
        file.close()
    assert m.take_flushes() == 1
    with pytest.raises(ValueError, match="cannot flush"), m.Written(-1):
        pass


@pytest.mark.parametrize("base", ["Derived", "Written"])
def test_with_calls_an_overriding_close_and_ignores_its_result(m, base):
    seen = []

    class Buffered(getattr(m, base)):
        def close(self):
            seen.append(self.closed)
            super().close()
            return True

    with pytest.raises(KeyError), Buffered() as file:
        raise KeyError
    assert (seen, file.closed) == ([False], True)
    with Buffered() as file:
        file.close()
    assert seen[1:] == [False, True]


@pytest.mark.parametrize(("name", "shown"), [("Derived", "Derived(number=3)"), ("Written", "open")])
def test_the_repr_of_a_closed_object(m, name, shown):
    with getattr(m, name)(3) as file, type("Sub", (type(file),), {})() as sub:
        assert repr(file) == shown
    assert (repr([file, sub]), str(file)) == (f"[<closed {name}>, <closed Sub>]", f"<closed {name}>")
    with pytest.raises(RuntimeError, match="not initialised"):
        repr(m.Unmade.__new__(m.Unmade))


def test_text_that_is_not_utf8_is_shown_compared_and_hashed(m):
    def label(text):
        made = m.Label()
        made.set(text)
        return made

    latin = label(b"caf\xe9")
    assert repr(latin) == r"Label(array='caf\udce9', pointer='caf\udce9', sized='caf\udce9')"
    assert len({latin, label(b"caf\xe9"), label(b"caf\xe8"), label("café".encode())}) == 3
    assert label(b"cab") < label(b"caf\xe8") < latin
    with pytest.raises(UnicodeDecodeError):
        _ = latin.array
