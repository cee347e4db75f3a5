"""Finds the arrays that nothing can take away before C returns, so that a tensor's storage need not be held."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper


def _is_borrowed(binding: Binding) -> bool:
    """Whether the runtime reads a tensor for it with borrow_plain, and has no conj bit to ask for."""
    array = binding.array
    if array is None or binding.role is not Role.INPUT or binding.nullable or array.writable or array.converts:
        return False
    is_plain = not array.element.is_packed and array.element.kind not in ("bytes", "complex", "struct")
    return is_plain and array.layout in ("C", "F") and not array.shape.batched


def quiet_slots(wrapper: Wrapper) -> range:
    statements = wrapper.body.statements
    releases_gil = wrapper.signature.runs_on_gpu or Stage.RELEASE in [each.stage for each in statements]
    if not wrapper.signature.arrays or releases_gil:
        return range(0)
    borrowed = {each.view: each.slot for each in wrapper.signature.arrays if _is_borrowed(each)}
    slots: list[int] = []  # from the last
    for statement in reversed(statements):
        if statement.runs_no_python and not slots:
            continue
        slot = borrowed.get(statement.provides[0]) if statement.provides else None
        if slot is None or (slots and slot != slots[-1] - 1):
            break
        slots.append(slot)
    return range(slots[-1], slots[0] + 1) if slots else range(0)
