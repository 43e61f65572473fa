"""Classes that export their memory."""

import gc
import hashlib
import io

import pytest

from class_helpers import Witness

pytest_plugins = ["objects_fixtures"]


def test_a_view_keeps_its_owner_and_its_memory(m, events):
    it = m.Handle(3)
    view = memoryview(it)
    for change in (it.close, it.__init__, lambda it=it: it.resize(1)):
        with pytest.raises(BufferError, match="views"):
            change()
    assert io.BytesIO(b"abc").readinto(it) == 3
    del it, change
    gc.collect()
    assert (bytes(view), events) == (b"abc", ["+Handle"])
    view.release()
    assert events == ["+Handle", "-Handle"]


def test_a_cycle_through_a_view_is_collected(m, events):
    it = m.Handle()
    it.label = [memoryview(it), Witness()]
    del it
    assert (Witness.alive(), events) == (0, ["+Handle", "-Handle"])


def test_strided_read_only_memory(m):
    view = memoryview(type("Sub", (m.Grid,), {})())
    assert (view.tolist(), view.readonly, view.f_contiguous) == ([[0, 3], [1, 4], [2, 5]], True, True)
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha256(m.Grid())
