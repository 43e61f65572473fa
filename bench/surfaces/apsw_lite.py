"""apsw, with the interface of examples-c/lite.c."""

from importlib import import_module


class Connection(import_module("apsw").Connection):  # type: ignore[misc]
    def create_function(self, name: str, count: int, function: object) -> None:
        self.create_scalar_function(name, function, count)
