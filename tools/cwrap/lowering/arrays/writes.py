"""Writes: puts off the first writes to the caller's arrays until nothing can refuse the call.

There are two such writes. An array from `out=` is zeroed, as a new one would be. And PyTorch is told that a tensor has
changed, which the runtime calls announcing. A call that raises should leave both undone. But a hook may write to an
array itself, and then both must come before the hook.
"""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.lowering.arrays.overlap import (
    MAY_ALIAS,
    MOST_PAIRS,
    declare_regions,
    is_written,
    shared_arrays,
    shared_lists,
)
from cwrap.lowering.arrays.recheck import arbitrary_hooks, named_by_hooks
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.targets import PYTHON_TARGETS
from cwrap.model.text import indent, names_in
from cwrap.tree.nodes import BlockKind
from cwrap.tree.stages import Stage

_ANNOUNCE = "call.announce_writes();"
_KNOWN_NAMES = frozenset(
    {"CWRAP_CHECK", "if", "else", "for", "while", "true", "false", "const", "auto", "int", "long", "double", "float"}
    | {"size", "shape", "stride", "ndim"}
)


def _may_use_a_macro(wrapper: WrapperBuilder) -> bool:
    """Whether `before_call` has any name that is not known to be the wrapper's or the language's."""
    hooks = [hook.user_code for hook in arbitrary_hooks(wrapper) if hook.stage is Stage.BEFORE_CALL]
    return any(not name.startswith(("arg_", "view_")) for name in names_in("\n".join(hooks)) - _KNOWN_NAMES)


def _run_at_first_use(wrapper: WrapperBuilder, statements: list[str], outputs: list[Binding]) -> str:
    """Runs the statements when the hook first uses one of the outputs, as it may through a macro that is out of sight.

    Zeroing after such a hook would erase what it wrote. Returns the statement that runs them if the hook has not.
    """
    start = wrapper.fresh("start_writes")
    variables = [name for output in outputs for name in (output.variable, output.view)]
    opening = [
        f"auto {start} = [&, is_due = true]() mutable {{  // also if a macro in the hook reaches an output",
        indent("\n".join(["if (!is_due) return;", "is_due = false;", *statements])),
        "};",
        *(f"#define {name} ({start}(), {name})" for name in variables),
    ]
    closing, stage = "\n".join(f"#undef {name}" for name in variables), Stage.BEFORE_CALL
    wrapper.enclose(BlockKind.BRACKET, stage, stage, "\n".join(opening), closing, at=outputs[0].argument.at)
    return f"{start}();"


def _spared(wrapper: WrapperBuilder, output_count: int) -> list[str]:
    """C++ for the inputs that zeroing must leave alone. With `may_alias`, `out=` may be one of them."""
    if not wrapper.option.get(MAY_ALIAS):
        return []
    inputs = [array for array in shared_arrays(wrapper) if array.role is Role.INPUT]
    spared = [array.view for array in inputs]
    if output_count * len(inputs) > MOST_PAIRS:
        spared = [declare_regions(wrapper, "input_regions", inputs)]
    return spared + [listed.view for listed in shared_lists(wrapper)]


def _lower(wrapper: WrapperBuilder) -> None:
    written = list(filter(is_written, (*wrapper.signature.arrays, *shared_lists(wrapper))))
    if not written or wrapper.signature.loop:  # a loop zeroes each element's outputs just before that element
        return
    at, named = written[0].argument.at, named_by_hooks(wrapper)
    in_hooks = [array for array in written if array.variable in named or array.view in named]
    if in_hooks:
        wrapper.add(Stage.CHECK_OVERLAP, _ANNOUNCE, at)

    zeroed = [output for output in written if output.role is Role.OUTPUT and output.array and output.array.zeroed]
    spared, zeroed_late = _spared(wrapper, len(zeroed)), []
    put_off = [] if in_hooks else [_ANNOUNCE]
    for output in zeroed:
        zeroing = f"call.zero_supplied({', '.join([output.view, *spared])});"
        if output in in_hooks:
            wrapper.add(Stage.CHECK_OVERLAP, zeroing, output.argument.at)
        else:
            put_off.append(zeroing)
            zeroed_late.append(output)
    if zeroed_late and _may_use_a_macro(wrapper):
        put_off = [_run_at_first_use(wrapper, put_off, zeroed_late)]
    for code in put_off:
        wrapper.add(Stage.COMMIT, code, at)


WRITES = Pass("Writes", lower=_lower, targets=PYTHON_TARGETS)
