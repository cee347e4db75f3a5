"""Refuses an array whose strides C is never told, since C would then take it for contiguous.

That goes for one with `layout: rows`, for an output with `like`, and for the input that such an output follows.

Such a kernel passes every test with contiguous arrays, and reads the wrong elements of the first slice that it gets. A
stride is told in the same ways as a length (lengths.py), except that a check counts only if it fixes the stride.
"""

from __future__ import annotations

import re

from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.signature import Signature
from cwrap.lowering.arrays.lengths import CHECK, telling_statements
from cwrap.lowering.user_code import variables_in
from cwrap.lowering.wrapper import WrapperBuilder, names_used
from cwrap.model.shapes import Number
from cwrap.model.text import bare_code, split_at_commas
from cwrap.types.arrays import ArrayType
from cwrap.types.c_arrays import STRIDES

_MEMBER = r"(?:\s*\.\s*item\s*\([^()]*\))?(?:\s*\.\s*(?P<member>\w+)(?:\s*\[(?P<index>[^\[\]]*)\])?)?"
_GUARD = re.compile(r"\bif\s*\((?P<arguments>[^;{}]+?)\)[\s{]*CWRAP_RAISE\b[^;]*;")  # a check, written the other way
_COUNTER = re.compile(r"(?!arg_)[a-zA-Z_]\w*")  # as a hook's loop over all the axes has


def _must_be_told(binding: Binding, array: ArrayType, signature: Signature) -> bool:
    """A workspace and a private copy are always dense, and a part with `strides` is checked against those."""
    is_dense = binding.role is Role.WORKSPACE or (array.copies and array.copies_if is None)
    if is_dense or array.layout not in ("rows", "strided", "any") or binding.argument.get(STRIDES):
        return False
    is_followed = any(other.array and other.array.like == binding.argument.name for other in signature.arrays)
    return array.layout == "rows" or bool(array.like) or is_followed


def _free_axes(array: ArrayType) -> list[int]:
    """The axes, after any `...`, along which C steps by a stride that it cannot work out."""
    dimensions = array.shape.dimensions[:-1] if array.layout == "rows" else array.shape.dimensions
    return [axis for axis, size in enumerate(dimensions) if not (isinstance(size, Number) and size.value <= 1)]


def _equalities(check: re.Match[str]) -> str:
    """The parts of a check that equate a stride with another argument's, or with lengths. C may then go by those."""
    clauses = re.split(r"&&|\|\|", split_at_commas(check["arguments"])[0])
    equates = "==" if check.re is CHECK else "!="
    return "".join(f"{clause};" for clause in clauses if equates in clause and len(set(variables_in(clause))) > 1)


def _untold(binding: Binding, array: ArrayType, code: str) -> list[str]:
    """C++ for each stride that C needs, and that `code` lacks."""
    view, rank, told = binding.view, len(array.shape.dimensions), set()
    for use in re.finditer(rf"\b{view}\b{_MEMBER}", code):
        member, index = use["member"], (use["index"] or "").replace(" ", "")
        if member in (None, "offset_of") or (member == "stride" and (not index or _COUNTER.fullmatch(index))):
            return []
        if member == "ld":
            told.add(rank - 2)
        elif member == "stride" and index.isdigit():
            told.add(int(index))
        elif member == "stride" and (from_end := re.fullmatch(rf"{view}\.ndim-(\d+)", index)):
            told.add(rank - int(from_end[1]))
    if array.shape.batched:
        return [f"{view}.stride"]
    return [f"{view}.stride[{axis}]" for axis in _free_axes(array) if axis not in told]


def check_strides_are_told(wrapper: WrapperBuilder) -> None:
    arrays = [
        (binding, array)
        for binding in (*wrapper.signature.arrays, *wrapper.signature.lists)
        if (array := binding.item.array) and _must_be_told(binding, array, wrapper.signature)
    ]
    if not arrays or wrapper.invocation is None:
        return
    telling = telling_statements(wrapper)
    used = names_used(telling)
    code = bare_code("\n".join(statement.user_code for statement in telling))
    code = _GUARD.sub(_equalities, CHECK.sub(_equalities, code))
    for binding, array in arrays:
        gets_pointer = binding.variable in used or re.search(rf"\b{binding.view}\s*\.\s*data\b", code)
        if gets_pointer and (untold := _untold(binding, array, code)):
            message = f"C is never told {' or '.join(untold)}, so it cannot find the elements of '{binding.name}'"
            remedy = f"if C needs it contiguous, remove `{'like' if array.like else 'layout'}`"
            hint = f'pass it, as in `"CONSTANT {untold[0]}"`, a `value` or a descriptor; {remedy}'
            wrapper.ctx.report.error(message, binding.argument.at, hint)
