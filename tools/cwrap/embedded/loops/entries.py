"""What is known of each overload with `vectorize`. The C++ describes them in LOOPS."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from .. import LOOPS, dtype_of


class Input(NamedTuple):
    name: str
    core: int | None  # its rank within one element of the loop; None if the loop does not go through it
    keyword_only: bool
    is_required: bool


class Entry:
    """One overload. "Core" dimensions are NumPy's term for those that one element of a loop has."""

    def __init__(
        self, name: str, text: str, writes_in_place: bool, cores: str | None, constants: Any, capsule: Any
    ) -> None:
        self.name, self.writes_in_place, self.capsule = name, writes_in_place, capsule
        # A ufunc's signature, such as "(3,3),(3)->(3)". None if this overload cannot be a ufunc.
        self.cores = None if cores is None else cores.format(*constants)
        self._text = text

    @functools.cached_property
    def _sides(self) -> tuple[list[Input], list[int]]:
        """The inputs, and the core rank of each output, from the text of a cwrap::Signature.

        Each dimension first becomes `#`, and the loop's own `@`. So `r[*][3][3], k= -> y[*][3]` is `r@##, k= -> y@#`.
        """
        text = self._text.replace("[*]", "@")
        while "[" in text:
            text = re.sub(r"\[[^][]*\]", "#", text)
        parameters, _, outputs = text.partition(";")[0].partition(" -> ")
        inputs, keyword_only = [], False
        for part in parameters.split(", "):
            keyword_only |= part == "*"
            if part not in ("*", "/") and not (outputs and part == "out="):
                core = part.count("#") if "@" in part else None
                inputs.append(Input(part.rstrip("@#="), core, keyword_only, not part.endswith("=")))
        return inputs, [part.count("#") for part in outputs.split(", ") if part]

    @property
    def inputs(self) -> list[Input]:
        return self._sides[0]

    @property
    def looped(self) -> list[Input]:
        return [parameter for parameter in self.inputs if parameter.core is not None]

    @property
    def output_cores(self) -> list[int]:
        return self._sides[1]

    @functools.cached_property
    def dtypes(self) -> list[Any]:
        """NumPy's dtypes of the looped inputs, and then of the outputs."""
        return [dtype_of(self.capsule, position) for position in range(len(self.looped) + len(self.output_cores))]


ENTRIES: dict[str, list[Entry]] = {}  # by the name of their function
for _described in LOOPS:
    ENTRIES.setdefault(_described[0], []).append(Entry(*_described))
