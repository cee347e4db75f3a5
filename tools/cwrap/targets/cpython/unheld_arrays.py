"""Finds the arrays whose memory a wrapper need not hold on to, which makes reading a PyTorch tensor cheaper.

Python code can take a tensor's storage away, with `set_` or `resize_`, so a wrapper normally holds the storage itself.
That is needless if no Python code can run between reading the tensor and C's return. The runtime calls the slots of
such arrays *unheld*.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.tree.nodes import BlockKind, blocks_of


def _is_read_without_python(binding: Binding) -> bool:
    """Whether the runtime reads a tensor for it with `borrow_plain`, and need not ask Python for a conjugate bit."""
    array = binding.array
    if array is None or binding.role is not Role.INPUT or binding.nullable or array.writable or array.converts:
        return False
    is_plain = not array.element.is_packed and array.element.kind not in ("bytes", "complex", "struct")
    return is_plain and array.layout in ("C", "F") and not array.shape.batched


def unheld_slots(wrapper: WrapperBuilder) -> range:
    """The last run of adjacent arrays that are read in that way, if nothing after them can run Python."""
    signature = wrapper.signature
    lets_others_run = any(block.kind in (BlockKind.WITHOUT_GIL, BlockKind.LOOP) for block in blocks_of(wrapper.tree))
    if not signature.arrays or signature.runs_on_gpu or lets_others_run:
        return range(0)
    slot_by_view = {array.view: array.slot for array in signature.arrays if _is_read_without_python(array)}
    slots: list[int] = []  # from the last to the first
    for statement in reversed(wrapper.statements):
        if statement.runs_no_python and not slots:
            continue
        slot = slot_by_view.get(statement.declares[0]) if statement.declares else None
        if slot is None or (slots and slot != slots[-1] - 1):
            break
        slots.append(slot)
    return range(slots[-1], slots[0] + 1) if slots else range(0)
