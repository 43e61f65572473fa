"""Runs a few lines against the compiled examples, and prints them as an interactive session would."""

LINES = """\
from geometry import Vec, clamp
v = Vec(3, y=4)
v + Vec(1)
v.dot(v)
v.shrink(); v
clamp(300, high=100)
import inspect, pickle
print(inspect.signature(clamp))
pickle.loads(pickle.dumps(v)) == v
v.dot("w")  # raises
from noddy import Noddy
Noddy("Ada", "Lovelace", 1815).name()
"""

names: dict[str, object] = {}
for line in LINES.splitlines():
    print(">>>", line)
    try:
        exec(compile(line, "<tour>", "single"), names)
    except TypeError as error:
        if not line.endswith("# raises"):
            raise
        print("TypeError:", error)
