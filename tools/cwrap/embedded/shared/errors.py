"""Exceptions that are of two types at once: the one that `cpython` would raise, and the framework's own.

PyTorch turns a kernel's error into a RuntimeError, and JAX into a JaxRuntimeError. The kernel starts its text with the
type that it means, as in "ValueError: x is empty". From that, this module makes an error which both `except ValueError`
and `except RuntimeError` catch.
"""

from __future__ import annotations

import builtins
import importlib
import re
from types import ModuleType

# XLA puts a status such as INVALID_ARGUMENT first. current_error_text in frameworks/kernel.h writes the rest.
_FROM_KERNEL = re.compile(r"(?:[A-Z_]+: )?(?P<type>[\w.]+): (?P<message>.*?(?: \[Errno (?P<errno>\d+)\])?)$", re.DOTALL)


def _joined(first: type[Exception], second: type[Exception], module: str, qualified_name: str) -> type[Exception]:
    def initialise(self: Exception, text: str) -> None:
        first.__init__(self, text)
        second.__init__(self, text)

    members = {"__init__": initialise, "__module__": module, "__qualname__": qualified_name}
    return type(first.__name__, (first, second), members)


class Errors:
    """Makes each class on first use, from a name such as `ValueError_and_RuntimeError`.

    This object is the module's `_errors`, so pickle finds a class by that name in any process. Stored pickles have
    these names in them, so their form must not change.
    """

    def __init__(self, module: ModuleType) -> None:
        self._module = module
        self.of_framework: dict[str, type[Exception]] = {}  # its own exception types, by name
        vars(module)["_errors"] = self

    def __getattr__(self, name: str) -> type[Exception]:
        first_name, _, second_name = name.replace("_dot_", ".").rpartition("_and_")
        first, second = self._type_named(first_name), self._type_named(second_name)
        if not first or not second:
            raise AttributeError(name)
        joined = vars(self)[name] = _joined(first, second, self._module.__name__, f"_errors.{name}")
        return joined

    def _type_named(self, name: str) -> type[Exception] | None:
        """A name with dots is imported. Any other is the module's own, the framework's, or built in."""
        home, _, last = name.rpartition(".")
        try:
            found = getattr(importlib.import_module(home), last) if home else getattr(self._module, name, None)
        except (ImportError, AttributeError):
            return None
        if not isinstance(found, type):
            found = self.of_framework.get(name) or getattr(builtins, name, None)
        return found if isinstance(found, type) and issubclass(found, Exception) else None

    def both(self, first_name: str, second_name: str, text: str) -> Exception:
        """An exception of two types, each named as in a declaration."""
        first, second = self._type_named(first_name), self._type_named(second_name)
        assert first and second
        if issubclass(first, second):
            return first(text)
        if issubclass(second, first):
            return second(text)
        error: Exception = getattr(self, f"{first_name}_and_{second_name}".replace(".", "_dot_"))(text)
        return error

    def from_kernel(self, error: Exception, framework_type: str) -> Exception | None:
        """The exception to raise in place of the framework's `error`. None if that does not come from a kernel."""
        match = _FROM_KERNEL.match(str(error))
        meant = match and self._type_named(match["type"])
        if not match or not meant:
            return None
        errno = match["errno"] and int(match["errno"])
        # Given an errno, OSError makes one of its subclasses, such as FileNotFoundError.
        name = type(OSError(errno, "")).__name__ if errno and meant is OSError else match["type"]
        try:
            translated = self.both(name, framework_type, match["message"])
        except TypeError:  # the two types cannot be joined, or one takes more than a message
            return None
        if errno and isinstance(translated, OSError):
            translated.errno = errno
        return translated
