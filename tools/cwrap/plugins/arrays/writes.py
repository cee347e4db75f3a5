"""The first writes to the caller's arrays, put off until nothing can refuse the call."""

from __future__ import annotations

from cwrap.analysis.binding import Binding, Role
from cwrap.model.nodes import Option
from cwrap.model.text import indent, names_in
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.overlap import MAY_ALIAS, MOST_PAIRS, declare_regions, is_written, shared_arrays, shared_lists
from cwrap.plugins.arrays.recheck import free_hooks, named_by_hooks

_ANNOUNCE = "call.announce_writes();"
_HIDE_NOTHING = frozenset(
    {"CWRAP_CHECK", "if", "else", "for", "while", "true", "false", "const", "auto", "int", "long", "double", "float"}
    | {"size", "shape", "stride", "ndim"}
)


def _may_use_a_macro(wrapper: Wrapper) -> bool:
    """Whether `before_call` has any name that is not known to be the wrapper's or the language's."""
    hooks = [hook.written for hook in free_hooks(wrapper) if hook.stage is Stage.BEFORE_CALL]
    return any(not name.startswith(("arg_", "view_")) for name in names_in("\n".join(hooks)) - _HIDE_NOTHING)


def _run_at_first_use(wrapper: Wrapper, statements: list[str], outputs: list[Binding]) -> str:
    """Zeroing `out=` after a hook would erase what a macro has written, so the first use in the hook does it.

    Returns the statement that does it otherwise.
    """
    start, body, at = wrapper.fresh("start_writes"), wrapper.body, outputs[0].argument.at
    variables = [name for output in outputs for name in (output.variable, output.view)]
    lines = [
        f"auto {start} = [&, is_due = true]() mutable {{  // also if a macro in the hook reaches an output",
        indent("\n".join(["if (!is_due) return;", "is_due = false;", *statements])),
        "};",
        *(f"#define {name} ({start}(), {name})" for name in variables),
    ]
    body.add_first(Stage.BEFORE_CALL, "\n".join(lines), at)
    body.add(Stage.BEFORE_CALL, "\n".join(f"#undef {name}" for name in variables), at)
    return f"{start}();"


class Writes(Plugin):
    targets = PYTHON_TARGETS

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        written = list(filter(is_written, (*wrapper.signature.arrays, *shared_lists(wrapper))))
        if not written or wrapper.signature.loop:  # a loop zeroes each element when its turn comes
            return
        named = named_by_hooks(wrapper)
        early = {each.name for each in written if each.variable in named or each.view in named}  # a hook may write
        at = written[0].argument.at
        if early:
            wrapper.body.add(Stage.CHECK_OVERLAP, _ANNOUNCE, at)

        zeroed = [each for each in written if each.role is Role.OUTPUT and each.array and each.array.zeroed]
        inputs = []
        if option.get(MAY_ALIAS):
            inputs = [each for each in shared_arrays(wrapper) if each.role is Role.INPUT]
        spared = [each.view for each in inputs]
        if len(zeroed) * len(inputs) > MOST_PAIRS:
            spared = [declare_regions(wrapper, "input_regions", inputs)]
        if option.get(MAY_ALIAS):
            spared += [each.view for each in shared_lists(wrapper)]
        zeroing = {each.name: f"call.zero_supplied({', '.join([each.view, *spared])});" for each in zeroed}
        for binding in zeroed:
            if binding.name in early:
                wrapper.body.add(Stage.CHECK_OVERLAP, zeroing[binding.name], binding.argument.at)
        late = [binding for binding in zeroed if binding.name not in early]
        put_off = [*([] if early else [_ANNOUNCE]), *(zeroing[binding.name] for binding in late)]
        if late and _may_use_a_macro(wrapper):
            put_off = [_run_at_first_use(wrapper, put_off, late)]
        for code in put_off:
            wrapper.body.add(Stage.COMMIT, code, at)
