"""scripts/layers, on small crates with planted violations."""

import itertools
import re

import pytest

from conftest import ROOT

pytestmark = pytest.mark.once

FOLDERS = ["store", "instance", "convert", "call", "function", "class", "module", "slot_level"]
CALL = "runtime/call/bind.rs"


@pytest.fixture
def layers(python, tmp_path):
    """Check a crate that has these files, besides an empty mod.rs in src/runtime and in each of its folders."""

    def layers(files):
        for name, text in ({f"runtime/{folder}/mod.rs": "" for folder in [".", *FOLDERS]} | files).items():
            path = tmp_path / "src" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")
        result = python(ROOT / "scripts/layers", tmp_path / "src", check=False)
        assert result.returncode == bool(result.stderr)
        assert "Traceback" not in result.stderr
        return result

    return layers


def offences(result):
    return re.findall(r"(?m)^src/(\S+):(\d+): \S+ may not use crate(?:::)?(.*)", result.stderr)


def test_each_pair_of_parts(layers):
    order = ["model", "host", *(f"runtime/{folder}" for folder in FOLDERS), "capi"]
    uses = "".join(f"use crate::{part.replace('/', '::')}::Thing;\n" for part in order)
    found = offences(layers({f"{part}/user.rs": uses for part in order}))
    wrong = {*itertools.combinations(order, 2), ("host", "model")}
    assert {(file.removesuffix("/user.rs"), order[int(line) - 1]) for file, line, _ in found} == wrong


@pytest.mark.parametrize(
    ("file", "code", "item"),
    [
        (CALL, "use super::super::class::Class;", "runtime::class::Class"),
        ("runtime/call/mod.rs", "pub use super::class::Class as Other;", "runtime::class::Class"),
        (CALL, "use self::super::super::class::*;", "runtime::class"),
        (CALL, "use super::{Own, super::{store::A, class::B}};", "runtime::class::B"),
        (CALL, "use crate::{host::{self, A as B}, runtime::{store::*, module::{C,}}};", "runtime::module::C"),
        (CALL, "use {std::mem, crate::capi::A};", "capi::A"),
        (CALL, "fn f<'a>(x: &'a u8) { g('\"', crate :: runtime::class::make::<u8>(x), '{') }", "runtime::class::make"),
        (CALL, "fn f() { crate::runtime::store::get::<crate::capi::A>() }", "capi::A"),
        (CALL, "macro_rules! m { ($x:ident) => { $crate::runtime::class::$x() } }", "runtime::class"),
        (CALL, "mod tests { fn f() { super::super::super::class::f() } }", "runtime::class::f"),
        (CALL, "mod a { fn f() {} } use super::super::class::A;", "runtime::class::A"),
        (CALL, 'const A: &str = "//"; /* /* */ */ use crate::capi::A;', "capi::A"),
        ("host/thread/holder.rs", "use super::super::super::model::Kind;", "model::Kind"),
        ("runtime/mro.rs", "use super::super::capi::A;", "capi::A"),
        # Each of these would hide what is used through it.
        (CALL, "use crate::runtime as up;", "runtime"),
        (CALL, "use super::super::*;", "runtime"),
        (CALL, "use crate::runtime::Reexported;", "runtime::Reexported"),
        (CALL, "use crate::runtime::mro::merge;", "runtime::mro::merge"),
        ("model/kind.rs", "use crate as root;", ""),
    ],
)
def test_a_violation_is_shown_with_its_line(layers, file, code, item):
    result = layers({file: f'/* One,\n two. */ const A: &str = "\n";\n{code}\n'})
    assert offences(result) == [(file, "4", item)]
    assert f"\n    {code}\n" in result.stderr


def test_a_group_is_reported_at_the_line_of_its_branch(layers):
    code = "use crate::runtime::{\n    store::A,\n    class::B,\n};"
    assert offences(layers({CALL: code})) == [(CALL, "3", "runtime::class::B")]


def test_an_exported_macro_belongs_where_it_is_defined(layers):
    files = {"model/mistake.rs": "#[macro_export]\nmacro_rules! refuse { () => {} }"}
    files |= dict.fromkeys([CALL, "model/plan.rs", "host/error.rs"], "use crate::refuse;")
    assert offences(layers(files)) == [("host/error.rs", "1", "refuse")]


def test_what_only_looks_like_a_violation_passes(layers):
    code = """
        //! See [`crate::capi`].
        /* /* nested */ crate::capi */
        const TEXT: [&str; 2] = ["\\" crate::capi", r#"" crate::capi "#];
        pub(crate) struct A(pub(super) u8, pub(in crate::runtime) u8);
        use super::{class::Local, *};
        mod tests { use super::super::module::Local; }
    """
    files = {CALL: code, "lib.rs": "pub use crate::capi::A;", "runtime/mro.rs": "use super::slot_level::A;"}
    assert layers(files).stderr == ""


@pytest.mark.parametrize("file", ["runtime/derive/mod.rs", "util.rs", "util/mod.rs"])
def test_a_new_part_needs_a_place_in_the_order(layers, file):
    assert layers({file: ""}).stderr.startswith(f"src/{file}: has no place")


@pytest.mark.parametrize("count", [4, 5])
def test_the_share_of_unsafe_files(layers, count):
    files = {f"runtime/{folder}/mod.rs": "unsafe fn f() { unsafe {} }" for folder in FOLDERS[:count]}
    files[CALL] = '// unsafe\n#![deny(unsafe_code)] const A: &str = "unsafe"; /* unsafe */'
    result = layers(files | {"host/mod.rs": "unsafe fn f() {}"})
    assert result.stdout == f"unsafe is in {count} of the 10 files of src/runtime: {count}0.0%\n"
    assert ("src/runtime/store/mod.rs: 2" in result.stderr) == result.returncode == (count == 5)


def test_a_folder_with_no_source_does_not_pass(python, tmp_path):
    assert "there is no Rust in" in python(ROOT / "scripts/layers", tmp_path, check=False).stderr
