"""`dtype out_t`: an argument with which Python chooses one of the function's `dtypes`.

Each overload has one dtype for that name, so its argument takes just that dtype. Choosing an overload does the rest.
"""

from __future__ import annotations

from collections.abc import Hashable

from cwrap.types.base import NULL_DEFAULT, DefaultValue, FrameworkForm, ValueType


class DtypeType(ValueType):
    """The variable has the dtype's name, for a hook's messages. C does not get it."""

    cpp = "const char*"
    annotation = "object"  # each library has a class of its own, and a stub may import none of them
    framework_form = FrameworkForm("dtype")
    can_be_null = reads_none = True

    def __init__(self, name: str, dtype: str, is_default: bool) -> None:
        self.name = name  # of `dtypes`, such as out_t
        self.dtype = dtype  # what that stands for in this overload
        self.is_default = is_default  # a call that leaves the argument out, or passes None, chooses this overload

    @property
    def summary(self) -> str:
        return f"dtype[{self.dtype}]"

    @property
    def identity(self) -> Hashable:
        return "dtype", self.dtype

    def _arguments(self, slot: str) -> str:
        return f'call, {slot}, "{self.dtype}"' + ", /* is the default */ true" * self.is_default

    def read(self, slot: str) -> str:
        return f"cwrap::read_dtype({self._arguments(slot)})"

    def match(self, slot: str) -> str:
        return f"cwrap::match_dtype({self._arguments(slot)})"

    def default(self, text: str) -> DefaultValue:
        """The default may depend on the other arguments' dtypes, so Python spells it None."""
        return NULL_DEFAULT
