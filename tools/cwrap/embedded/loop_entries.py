"""What is known of each overload with `vectorize`."""

from __future__ import annotations

import functools
import re
from typing import Any, NamedTuple

from . import LOOPS, dtype_of


class Input(NamedTuple):
    name: str
    core: int | None  # its rank in one element; None if it is one value a call
    keyword_only: bool
    is_required: bool


class Entry:
    def __init__(
        self, name: str, text: str, writes_in_place: bool, cores: str | None, constants: Any, capsule: Any
    ) -> None:
        self.name, self.writes_in_place, self.capsule = name, writes_in_place, capsule
        self.cores = None if cores is None else cores.format(*constants)  # None: it can be no ufunc
        self._text = text

    @functools.cached_property
    def _sides(self) -> tuple[list[Input], list[int]]:
        """From the text of a cwrap::Signature, with each dimension as `#` and the loop's as `@`."""
        text = self._text.replace("[*]", "@")
        while "[" in text:
            text = re.sub(r"\[[^][]*\]", "#", text)
        parameters, _, made = text.partition(";")[0].partition(" -> ")
        inputs, keyword_only = [], False
        for part in parameters.split(", "):
            keyword_only |= part == "*"
            if part not in ("*", "/") and not (made and part == "out="):
                core = part.count("#") if "@" in part else None
                inputs.append(Input(part.rstrip("@#="), core, keyword_only, not part.endswith("=")))
        return inputs, [part.count("#") for part in made.split(", ") if part]

    @property
    def inputs(self) -> list[Input]:
        return self._sides[0]

    @property
    def looped(self) -> list[Input]:
        return [each for each in self.inputs if each.core is not None]

    @property
    def output_cores(self) -> list[int]:
        return self._sides[1]

    @functools.cached_property
    def dtypes(self) -> list[Any]:
        """Of the looped inputs, and then of the outputs."""
        return [dtype_of(self.capsule, position) for position in range(len(self.looped) + len(self.output_cores))]


ENTRIES: dict[str, list[Entry]] = {}
for _described in LOOPS:
    ENTRIES.setdefault(_described[0], []).append(Entry(*_described))
