"""What is timed. Each statement sees the names of the peer's module."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    statement: str
    setup: str = ""
    label: str = ""
    check: str = ""
    """An expression to evaluate after the statement, on which all peers must agree. By default, the statement."""

    @property
    def name(self) -> str:
        return self.label or self.statement


PRELUDE = "import array, copy, pickle"
V = "v = Vec(1.0, 2.0); w = Vec(3.0, 4.0)"

CALLS = [
    Row("add(1, 2)"),
    Row("add(a=1, b=2)"),
    Row("mixed(3, 1.5, 'abc')", label="5 mixed parameters, 3 given"),
    Row("mixed(count=3, scale=1.5, name='abc')", label="the same, with keywords"),
    Row("v.norm2()", V),
    Row("v.dot(w)", V),
    Row("Vec(1.0, 2.0)"),
    Row("Vec(x=1.0, y=2.0)"),
    Row("v + w", V),
    Row("v.x", V),
    Row("v.x = 1.5", V, check="v"),
]

# The two records hold equal strings that are not the same objects.
P = "p = Person('Ada', 'Lovelace', 36); q = Person('ADA'.title(), 'LOVELACE'.title(), 36)"
FROZEN = "p = FrozenPerson('Ada', 'Lovelace', 36)"
HASHES = "[hash(p) == hash(FrozenPerson('Ada', 'Lovelace', age)) for age in (36, 37)]"

RECORDS = [
    Row("Person('Ada', 'Lovelace', 36)", label="construct"),
    Row("p.first; p.age", P, "get a str and an int", check="p.first, p.age"),
    Row("p.first = 'Augusta'; p.age = 37", P, "set a str and an int", check="p"),
    Row("p == q", P, "=="),
    Row("hash(p)", FROZEN, "hash", check=HASHES),
    Row("repr(p)", P, "repr"),
    Row("copy.copy(p)", P, "copy"),
    Row("copy.deepcopy(p)", P, "deepcopy"),
    Row("pickle.loads(pickle.dumps(p))", P, "pickle round trip"),
]

LONG = "text = 'abcdefghij' * 100"
ACCENTED = "text = 'žluťoučký kůň, 日本語'"
SUB = f"{V}\nclass Sub(Vec): pass\nsub = Sub(5.0, 6.0)"
C = "c = Countdown(100)"
KEEP = "[{} for _ in range(1000)]"


def _raising(call: str, error: str, label: str) -> Row:
    return Row(f"try: {call}\nexcept {error}: caught = True", "caught = False", label, check="caught")


WIDE = [
    Row("nothing()"),
    Row("negate(1.5)"),
    Row("is_even(4)"),
    Row("identity(v)", V),
    Row("widths(-1, 2, -3, 4, 0.5)", label="int8, uint16, int32, uint64, float"),
    Row("sum8(1, 2, 3, 4, 5, 6, 7, 8)", label="8 integers"),
    Row("sum8(h=8, g=7, f=6, e=5, d=4, c=3, b=2, a=1)", label="8 keywords, reversed"),
    Row("mixed(3, 1.5, 'abc', True, 7)", label="5 mixed parameters, all given"),
    Row("clamp(300)"),
    Row("clamp(300, high=200)"),
    Row("add(*pair)", "pair = (1, 2)"),
    Row("add(**named)", "named = {'a': 1, 'b': 2}"),
    Row("negate(3)", label="an int for a float"),
    Row("add(1000, 2000)"),
    Row("add(2**40, -2**50)"),
    Row("flip(2**63 + 5)"),
    Row("length('abc')", label="text in: short"),
    Row("length(text)", LONG, "text in: 1,000 characters"),
    Row("length(text)", ACCENTED, "text in: not ASCII"),
    Row("text_size(text)", LONG, "text in: 1,000 characters, sized"),
    Row("echo('abc')", label="text in and out: short"),
    Row("echo(text)", LONG, "text in and out: 1,000 characters"),
    Row("echo(text)", ACCENTED, "text in and out: not ASCII"),
    Row("last_byte(data)", "data = bytes(range(64))", "buffer: bytes"),
    Row("last_byte(data)", "data = bytearray(range(64))", "buffer: bytearray"),
    Row("total(values)", "values = array.array('d', range(16))", "buffer: 16 doubles"),
    Row("rank(7)", label="overload: first of 3"),
    Row("rank('abc')", label="overload: last of 3"),
    Row("Sub(1.0, 2.0)", SUB, "subclass: construct"),
    Row("sub.norm2()", SUB, "subclass: method"),
    Row("v.dot(sub)", SUB, "subclass: as an argument"),
    Row("sub.x", SUB, "subclass: member"),
    Row("bound(w)", f"{V}; bound = v.dot", "bound method"),
    Row("c.reset(5)", C, check="c.left"),
    Row("c.left", C),
    Row("len(c)", C),
    Row("c[3]", C),
    Row("sum(Countdown(100))", label="iteration: 100 items"),
    Row("sum(Countdown(0))", label="iteration: no items"),
    _raising("divide(1.0, 0.0)", "ZeroDivisionError", "raising: from C"),
    _raising("negate('abc')", "TypeError", "raising: a wrong argument"),
    Row("apply(function, 3)", "def function(value): return value", "callback: a Python function"),
    Row("apply(abs, -3)", label="callback: a builtin"),
    Row(KEEP.format("v.norm2()"), V, "kept: 1,000 floats"),
    Row(KEEP.format("add(1000, 2000)"), label="kept: 1,000 integers"),
    Row(KEEP.format("v + w"), V, "kept: 1,000 sums"),
    Row(KEEP.format("Vec(1.0, 2.0)"), label="kept: 1,000 instances"),
    Row("last = v.norm2()", V, "kept: a float, until the next", check="last"),
]

# Tally owns memory, so each of its calls checks that it is constructed, and keeps it from being destroyed.
T = "t = Tally(4); u = Tally(4)"
POINT = "p = Point(1.0, 2.0)"

CLASSES = [
    Row("Tally(4)", label="constructor and destructor", check="Tally(4).size"),
    Row("t.get(2)", T),
    Row("first_of(t, u)", T),
    Row("t.blank()", T, check="t.blank().size"),
    Row("t.size", T, "read-only member"),
    Row("t.head", T, "property: get"),
    Row("t.head = 3", T, "property: set", check="t.head"),
    Row("Tally.bytes_for(4)", label="static method"),
    Row("t(2)", T),
    Row("t[2]", T),
    Row("t[2] = 7", T, check="t[2]"),
    Row("t += 1", T, check="t.head"),
    Row("len(t)", T),
    Row("t == u", T),
    Row("hash(t)", T),
    Row("0 in t", T),
    Row("p * 2.0", POINT),
    Row("2.0 * p", POINT),
    Row("-p", POINT),
    Row("not p", POINT),
    Row("polar(0.6, 0.8, 5.0)", label="a struct from three numbers"),
    Row("swap_ticket(7)", "swap_ticket(7)", "module state"),
    Row("split(200)", label="two results"),
    Row("measure(None)", label="None for text"),
    Row("numbers(10)", label="a list of 10 integers"),
]

FEED = "c = Counter()\ndef source(index): return index"

HANDLE_CALLS = [
    Row("counter_add(c, 1)", "c = counter_new()", "handle: as an argument"),
    Row("c.add(1)", "c = Counter()", "handle: method"),
]
CALLBACKS = [
    Row("c.feed(100, source)", FEED, "callback: 100 in one call"),
    Row("c.feed(1, source)", FEED, "callback: one in a call"),
]

DATABASE = """db = Connection(':memory:')
db.execute('create table t (k integer primary key, name text, weight real)')
for k in range(100): db.execute('insert into t values (?, ?, ?)', (k, f'name {k}', k / 4))
db.create_function('twice', 1, lambda k: 2 * k)"""


def _query(arguments: str, label: str) -> Row:
    """The setup runs it once, so that the statement is in the peer's cache."""
    statement = f"list(db.execute({arguments}))"
    return Row(statement, f"{DATABASE}\n{statement}", label)


QUERIES = [
    _query("'select * from t'", "fetching 100 rows of 3 columns"),
    _query("'select * from t where k = ?', (42,)", "a point query"),
    _query("'select sum(twice(k)) from t'", "a user function, 100 times"),
]

# In typereg_wide.c, Weighed is a mixin with the same struct and method as Vec, and Parcel has it as its second base.
MIXINS = [
    Row("v.norm2()", V, "plain type"),
    Row("v.norm2()", "v = Weighed(x=1.0, y=2.0)", "mixin"),
    Row("v.norm2()", "v = Parcel(x=1.0, y=2.0)", "mixin, as a second base"),
    Row("v.norm2()", "class Sub(Vec): pass\nv = Sub(1.0, 2.0)", "plain type, Python subclass"),
    Row("v.norm2()", "class Sub(Counted, Weighed): pass\nv = Sub(); v.x, v.y = 1, 2", "mixin, Python subclass of two"),
]
