"""A system call that a signal interrupts."""

import signal
import sys

import pytest

from probe import RELEASE_GIL, Probe

SOURCE = """
#include <errno.h>
#include <signal.h>
TR_FUNCTION(void, interrupted, int number) {
    raise(number);
    TrErr_SetErrno(EINTR, "file");
}
"""


@pytest.fixture(params=[0, RELEASE_GIL])
def interrupted(build, request):
    function = Probe(build, "interrupted_calls", SOURCE).function("interrupted", flags=request.param)
    before = signal.getsignal(signal.SIGUSR1)
    yield lambda handler: (signal.signal(signal.SIGUSR1, handler), function(signal.SIGUSR1))
    signal.signal(signal.SIGUSR1, before)


def test_what_a_handler_raises_takes_the_place_of_eintr(interrupted):
    with pytest.raises(KeyboardInterrupt) as caught:
        interrupted(signal.default_int_handler)
    assert caught.value.__context__ is None


def test_eintr_is_raised_after_a_handler_that_returns(interrupted):
    pending = []
    with pytest.raises(InterruptedError, match="'file'"):
        interrupted(lambda *_: pending.append(sys.exc_info()[1]))
    assert pending == [None]
