"""Makes a framework's exception also one of the type that the cpython target raises."""

from __future__ import annotations

import builtins
import importlib
import re
from types import ModuleType

_FROM_KERNEL = re.compile(r"(?:[A-Z_]+: )?(?P<type>[\w.]+): (?P<message>.*?(?: \[Errno (?P<errno>\d+)\])?)$", re.DOTALL)


def _joined(first: type[Exception], second: type[Exception], module: str, qualified_name: str) -> type[Exception]:
    def initialise(self: Exception, text: str) -> None:
        first.__init__(self, text)
        second.__init__(self, text)

    members = {"__init__": initialise, "__module__": module, "__qualname__": qualified_name}
    return type(first.__name__, (first, second), members)


class Errors:
    """It stands in the module as `_errors`, where pickle finds each class by its name: those of its bases, joined."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self.of_framework: dict[str, type[Exception]] = {}
        vars(module)["_errors"] = self

    def __getattr__(self, name: str) -> type[Exception]:
        first, _, second = (self._named(part.replace("_dot_", ".")) for part in name.rpartition("_and_"))
        if not first or not second:
            raise AttributeError(name)
        made = vars(self)[name] = _joined(first, second, self._module.__name__, f"_errors.{name}")
        return made

    def _named(self, name: str) -> type[Exception] | None:
        home, _, last = name.rpartition(".")
        try:
            found = getattr(importlib.import_module(home), last) if home else getattr(self._module, name, None)
        except (ImportError, AttributeError):
            return None
        if not isinstance(found, type):
            found = self.of_framework.get(name) or getattr(builtins, name, None)
        return found if isinstance(found, type) and issubclass(found, Exception) else None

    def both(self, wanted: str, other: str, text: str) -> Exception:
        """An exception of two types, each named as in a declaration."""
        first, second = self._named(wanted), self._named(other)
        assert first and second
        if issubclass(first, second) or issubclass(second, first):
            return (first if issubclass(first, second) else second)(text)
        error: Exception = getattr(self, f"{wanted}_and_{other}".replace(".", "_dot_"))(text)
        return error

    def from_kernel(self, error: Exception, framework_type: str) -> Exception | None:
        """None if `error` does not come from a kernel, whose text starts with the name of the type that it means."""
        match = _FROM_KERNEL.match(str(error))
        wanted = match and self._named(match["type"])
        if not match or not wanted:
            return None
        errno = match["errno"] and int(match["errno"])
        name = type(OSError(errno, "")).__name__ if errno and wanted is OSError else match["type"]
        try:
            made = self.both(name, framework_type, match["message"])
        except TypeError:  # the two cannot be joined, or it takes more than a message
            return None
        if errno and isinstance(made, OSError):
            made.errno = errno
        return made
