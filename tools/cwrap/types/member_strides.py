"""The strides of an array in a struct that C returns, where the declaration has them only for the way to C.

`{arg: int ld, value: view_x.ld}` says that C finds the elements of `x` by `ld`. So the `x` of a struct that C has made
must be read by C's own `ld`, which may leave gaps.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from cwrap.model.errors import Error
from cwrap.model.nodes import Argument
from cwrap.model.shapes import AT_LEAST


def implied_strides(array: Argument, members: Iterable[Argument]) -> list[str]:
    """One for each axis, or none if no member's `value` names a stride of the array."""
    assert array.shape
    lengths, layout = array.shape.texts, array.get("layout", "C")
    axes = list(range(len(lengths)))[:: 1 if layout in ("F", "F_padded") else -1]  # from the innermost
    stride_of_view = re.compile(rf"\bview_{array.name}\s*\.\s*(?:(?P<ld>ld\b)|stride\b(?:\[(?P<axis>\d+)\])?)")
    hint = f"give '{array.name}' `strides`, as in `strides: [ld, 1]`"
    known: dict[int, str] = {}
    for member in members:
        value = str(member.get("value") or "").strip()
        found = stride_of_view.search(value)
        if not found or (found["ld"] and len(axes) < 2):  # the `ld` of a vector is only its length
            continue
        if found[0] != value or not (found["ld"] or found["axis"]) or member.get("pass") not in (None, True):
            raise Error(f"'{member.name}' does not show how far apart the elements of '{array.name}' lie", hint=hint)
        known[axes[1] if found["ld"] else int(found["axis"])] = member.name
    if not known:
        return []
    dense = "1"  # the stride that an axis has if it leaves no gap
    for axis in axes:
        is_free = layout in ("strided", "any") or (layout == "rows" and axis != axes[0])
        if axis not in known and is_free:
            raise Error(f"no member has the stride of '{array.name}' along axis {axis}", hint=hint)
        dense = f"{known.setdefault(axis, dense)} * ({lengths[axis].removeprefix(AT_LEAST)})"
    return [known[axis] for axis in sorted(axes)]
