"""How much of a real header binds with no wrapper: sqlite3.h, from sqlite3_prepare to sqlite3_column_decltype16."""

import re
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("statements.c")
UTF16 = f"utf-16-{sys.byteorder[0]}e"

NO_LENGTH = "it returns UTF-16 as `const void *`, and nothing gives its length"
UNBOUND = {
    "normalized_sql": "only a build with SQLITE_ENABLE_NORMALIZE declares it",
    "bind_pointer": "its `void *` is for another C extension, and stands for no Python value",
    "column_name16": NO_LENGTH,
    "column_database_name16": NO_LENGTH,
    "column_table_name16": NO_LENGTH,
    "column_origin_name16": NO_LENGTH,
    "column_decltype16": NO_LENGTH,
}


@pytest.fixture
def m(build):
    return build("statements", SOURCE, flags=["-lsqlite3"])


@pytest.fixture
def db(m):
    db = m.Connection(":memory:")
    db.prepare("create table birds (name varchar(9))").step()
    return db


def test_each_of_the_forty_is_bound_or_has_a_reason(m, run):
    rule = run("cc", "-M", "-xc", "-", input="#include <sqlite3.h>")
    header = Path(re.search(r"\S*/sqlite3\.h", rule)[0]).read_text("utf-8")
    names = re.findall(r"(?m)^SQLITE_API [^(\n]*\bsqlite3_(\w+)\(", header)
    # SQLite 3.43 added this one among them.
    names = [name for name in names if name != "stmt_explain"]
    forty = set(names[names.index("prepare") : names.index("column_decltype16") + 1])
    bound = forty & {*vars(m.Connection), *vars(m.Statement)}
    assert (len(forty), len(bound), forty - bound) == (40, 33, set(UNBOUND))


@pytest.mark.parametrize("name", sorted(UNBOUND.keys() - {"normalized_sql"}))
def test_the_others_fail_the_import(build, monkeypatch, name):
    monkeypatch.setenv("ATTEMPT", name)
    with pytest.raises(TypeError, match=rf"'{name}'.*void \*.* has no conversion"):
        build.load("statements", build.compile("statements", SOURCE, flags=["-lsqlite3"]))


@pytest.mark.parametrize("name", ["prepare", "prepare_v3", "prepare16", "prepare16_v2", "prepare16_v3"])
def test_prepare(db, name):
    def prepare(sql):
        return getattr(db, name)(sql.encode(UTF16) if "16" in name else sql)

    assert prepare("select 'é'; select 2").sql() == "select 'é';"
    assert prepare("-- nothing") is None
    with pytest.raises(RuntimeError, match="no such table: fish"):
        prepare("select * from fish")


def test_prepare_gives_the_rest_of_the_text(db):
    statement, rest = db.prepare_v2("select 1; select 'é'")
    assert (statement.sql(), rest) == ("select 1;", " select 'é'")


def test_flags_reach_prepare(db):
    no_virtual_tables, sql = 4, "select * from json_each('[]')"
    for prepare, text in [(db.prepare_v3, sql), (db.prepare16_v3, sql.encode(UTF16))]:
        assert prepare(text).stmt_readonly()
        with pytest.raises(RuntimeError, match="no such table"):
            prepare(text, no_virtual_tables)


def test_the_state_of_a_statement(db):
    reader, writer, plan = map(db.prepare, ["select 1", "delete from birds", "explain query plan select 1"])
    assert (reader.stmt_readonly(), writer.stmt_readonly()) == (True, False)
    assert (reader.stmt_isexplain(), plan.stmt_isexplain()) == (0, 2)
    assert (reader.stmt_busy(), reader.step(), reader.stmt_busy()) == (False, 100, True)


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("blob", [b"\0a"], "x'0061'"),
        ("blob", [b""], "x''"),
        ("blob64", [bytearray(b"\xff")], "x'ff'"),
        ("double", [1.5], "1.5"),
        ("int", [-7], "-7"),
        ("int64", [2**63 - 1], "9223372036854775807"),
        ("null", [], "NULL"),
        ("text", ["it's"], "'it''s'"),
        ("text16", ["漢é".encode(UTF16)], "'漢é'"),
        ("text64", ["漢é"], "'漢é'"),
        ("zeroblob", [3], "zeroblob(3)"),
        ("zeroblob64", [4], "zeroblob(4)"),
    ],
)
def test_bind(db, name, values, shown):
    statement, _ = db.prepare_v2("select ?")
    bind = getattr(statement, f"bind_{name}")
    statement.bind_int(1, 99)
    assert (bind(1, *values), statement.expanded_sql()) == (None, f"select {shown}")
    with pytest.raises(RuntimeError, match="out of range"):
        bind(2, *values)


def test_bound_bytes_are_copied_until_they_are_cleared(db):
    statement, data = db.prepare("select ?"), bytearray(b"a")
    statement.bind_blob(1, data)
    data[0] = 0
    assert statement.expanded_sql() == "select x'61'"
    assert (statement.clear_bindings(), statement.expanded_sql()) == (None, "select NULL")


def test_a_value_can_be_bound_until_its_statement_steps(db):
    source, target = db.prepare("values ('wren'), ('rook')"), db.prepare("select ?")
    source.step()
    value = source.column_value(0)
    target.bind_value(1, value)
    source.step()
    with pytest.raises(ValueError, match="closed"):
        target.bind_value(1, value)
    assert target.expanded_sql() == "select 'wren'"


def test_parameters(db):
    statement = db.prepare("select ?, :kind")
    assert statement.bind_parameter_count() == 2
    assert [statement.bind_parameter_name(place) for place in (1, 2)] == [None, ":kind"]
    assert [statement.bind_parameter_index(name) for name in (":kind", ":other")] == [2, 0]


def test_columns(db):
    statement = db.prepare("select name as bird, 1 from birds")
    getters = ["name", "database_name", "table_name", "origin_name", "decltype"]
    described = [[getattr(statement, f"column_{each}")(column) for each in getters] for column in range(3)]
    assert statement.column_count() == 2
    assert described == [["bird", "main", "birds", "name", "varchar(9)"], ["1", *[None] * 4], [None] * 5]


def test_the_librarys_memory_is_given_back(m):
    before = m.memory_used()
    statement = m.Connection(":memory:").prepare("select 1")
    assert statement.expanded_sql() == "select 1" and m.memory_used() > before
    del statement
    assert m.memory_used() == before
