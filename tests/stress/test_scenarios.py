"""Runs each scenario in this folder in a process of its own."""

import os
import sys
import sysconfig
from pathlib import Path

import pytest
import scenario

from conftest import FREE_THREADED


@pytest.fixture(params=["", "debug"], ids=["free-lists", "debug-allocator"])
def allocator(request):
    """CPython's debugging allocator makes a use of freed memory likely to show, but turns our free lists off."""
    return {"PYTHONMALLOC": request.param}


@pytest.fixture
def play(build, python, allocator):
    """Run one, and return what it printed."""
    build.compile("subject", scenario.FOLDER / "subject.c", flags=["-pthread"])

    def play(module, name, *arguments, **env):
        result = python(scenario.__file__, module, name, *map(str, arguments), env=allocator | env)
        assert result.stderr == ""
        return result.stdout

    return play


@pytest.mark.parametrize("name", scenario.names("hostile"))
def test_hostile_python(play, name):
    if name.startswith("recursion") and os.environ.get("TYPEREG_TEST_PROFILE") == "dev":
        pytest.skip("an unoptimised call takes more stack than CPython allows for")
    play("hostile", name)


@pytest.mark.parametrize("name", scenario.names("garbage"))
def test_destructors_find_their_objects_whole(play, name):
    play("garbage", name)


def test_they_do_at_exit(play, run_python, allocator):
    code = """
        import subject
        def hook(*kept):
            print("whole", *kept)
        owner, notifier = subject.Owner(hook, 1), subject.Notifier()
        view = memoryview(owner)
        subject.remember(hook)
    """
    result = run_python(code, env=allocator)
    assert (sorted(result.stdout.splitlines()), result.stderr) == (["whole", "whole 1"], "")


def test_a_plain_instance_does_not_keep_a_program_from_being_freed_at_exit(play, run_python, tmp_path):
    code = """
        import subject
        hidden = subject.Plain()
        subject.remember(lambda: None)
        unflushed = open("unflushed", "w")
        unflushed.write("kept")
    """
    assert run_python(code, env={"SUBJECT_SAYS_GOODBYE": "1"}, cwd=tmp_path).stdout == "goodbye\n"
    assert (tmp_path / "unflushed").read_text() == "kept"


@pytest.mark.parametrize("name", scenario.names("misuse"))
def test_misuse_from_c(play, name):
    play("misuse", name)


@pytest.mark.once
def test_many_random_registrations(play):
    play("misuse", "random_registrations", 2000)


def test_mixed_operations(play):
    play("threaded", "mixed_operations", 1_000_000 if FREE_THREADED else 20_000)


@pytest.mark.parametrize("name", ["takes_the_same_locks", "lets_the_locks_go"])
def test_a_callback_in_a_call_with_many_objects(play, name):
    play("threaded", f"a_callback_{name}")


@pytest.mark.parametrize("name", ["first_use_is_raced", "importing_side_by_side"])
def test_races(play, name):
    play("threaded", name)


# With its debugging allocator, CPython 3.12 corrupts its own heap when threads make interpreters side by side.
SIDE_BY_SIDE = {"PYTHONMALLOC": ""} if sys.version_info[:2] == (3, 12) else {}


@pytest.mark.parametrize("rounds", [2, pytest.param(100, marks=pytest.mark.once)])
def test_subinterpreters(play, rounds):
    """Each one's module goes with it, as the main interpreter's does."""
    said = play("threaded", "subinterpreters", rounds, min(rounds, 4), SUBJECT_SAYS_GOODBYE="1", **SIDE_BY_SIDE)
    assert said.split() == ["goodbye"] * (rounds + 1)


def test_each_interpreter_sees_its_own_exceptions(play):
    play("threaded", "each_interpreter_sees_its_own_exceptions", **SIDE_BY_SIDE)


def test_a_c_thread_calls_back_after_a_subinterpreter(play):
    play("threaded", "a_c_thread_calls_back_after_a_subinterpreter")


@pytest.mark.parametrize("name", ["inside_calls", "inside_a_collection", "while_a_c_thread_calls_back"])
def test_exit_with_daemon_threads(play, name):
    assert play("process", f"exit_{name}") == "finalized\n"


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="a collection starts only between bytecodes")
@pytest.mark.parametrize("maker", range(8))
def test_exit_inside_an_allocation(play, maker):
    assert play("process", "exit_inside_an_allocation", maker) == "finalized\n"


def test_calls_during_finalization(play):
    assert play("process", "calls_during_finalization") == "1 2\n"


@pytest.mark.parametrize("name", [name for name in scenario.names("process") if name.startswith("fork")])
def test_fork(play, name):
    play("process", name)


def test_finalizing_and_initializing_again(build, play, run, tmp_path):
    config = sysconfig.get_config_var
    library = Path(config("LIBDIR"), f"libpython{config('LDVERSION')}.so")
    if not library.exists():
        pytest.skip("this Python has no shared library to embed")
    links = [library, f"-Wl,-rpath,{library.parent}"]
    run("cc", f"-I{sysconfig.get_path('include')}", scenario.FOLDER / "restart.c", *links, "-o", tmp_path / "restart")
    environment = build.environment() | {"SUBJECT_SAYS_GOODBYE": "1"}
    environment["PYTHONPATH"] += os.pathsep + os.pathsep.join(sys.path)
    said = run(tmp_path / "restart", sys.executable, scenario.USE, env=environment)
    assert said.split() == ["goodbye"] * 3
