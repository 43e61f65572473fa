"""The standard library's sqlite3, with the interface of examples-c/lite.c."""

import sqlite3
from functools import partial

Connection = partial(sqlite3.connect, isolation_level=None)
