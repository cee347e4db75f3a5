"""The Python signature: which arguments the caller gives, in what order, with what defaults."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import is_quoted
from cwrap.model.nodes import Option
from cwrap.pipeline.converter import NULL_DEFAULT, NULL_WORDS, Default, is_null_word
from cwrap.pipeline.plan import Binding, Parameter, Role
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays import runtime_flags

DEFAULT = Key("default", on="argument", type=Code, doc="A literal or a C++ expression; a literal for text and enums.")
KWARG_ONLY = Key("kwarg_only", on="argument", type=bool, doc="The argument is given by keyword only.")
NULLABLE = Key("nullable", on="argument", type=bool, doc="`None` becomes a null pointer.")
MAX_PARAMETERS = 254  # the runtime's kMaxParameters


def _default(binding: Binding, text: str) -> Default:
    converter = binding.converter
    if is_null_word(text) and (binding.nullable or binding.array or (converter and converter.by_address)):
        return NULL_DEFAULT
    if (
        text in NULL_WORDS
        and is_quoted(text)
        and (converter is None or (not converter.can_be_kept and converter.can_be_null))
    ):
        raise Error(f"in quotes, '{text}' is text", hint=f"remove the quotes: `default: {text}`")
    if converter is None:
        raise Error("an array can only default to None", hint="write `default: NULL`")
    return converter.default(text)


def _read_keys(binding: Binding) -> None:
    argument, converter = binding.argument, binding.converter
    if binding.role is not Role.INPUT:
        for key in (DEFAULT, KWARG_ONLY):
            if argument.get(key) not in (None, False) and not (key is KWARG_ONLY and binding.role is Role.OUTPUT):
                message = f"`{key.name}` cannot apply to '{binding.name}', which comes from {binding.role.value}"
                raise Error(message, argument.where(key), "remove it")
        return
    if (text := argument.get(DEFAULT)) is not None:
        try:
            binding.default = _default(binding, text)
        except Error as error:
            raise error.placed(argument.where(DEFAULT)) from None
        binding.nullable |= binding.default is NULL_DEFAULT
    if binding.nullable and converter and not converter.can_be_null and binding.passed == binding.variable:
        raise Error(
            f"'{binding.name}' is not a pointer, so it cannot be None", argument.where(NULLABLE), "remove `nullable`"
        )


def _parameter(binding: Binding, slot: str, keyword_only: bool) -> Parameter:
    binding.slot, binding.object = slot, f"call.object({slot})"
    identity: object
    if array := binding.array:
        flags = runtime_flags(binding) if array.converts else ""
        match = f"call.array<{array.element.tag}{', ' if flags else ''}{flags}>({slot})"
        summary, identity = array.summary, (array.element.stored_dtype, array.element.kind == "bytes", array.converts)
    else:
        assert binding.converter
        match, summary, identity = binding.converter.match(slot), binding.converter.summary, binding.converter.identity
    if binding.nullable:
        match, summary = f"call.is_none({slot}) ? cwrap::Match::exact : {match}", f"{summary} | None"
    default = binding.default and (binding.default.python or "...")
    return Parameter(binding.name, binding, default, keyword_only, summary, match, (identity, binding.nullable))


def from_out(binding: Binding) -> bool:
    """Whether `out=` can supply it."""
    return binding.role is Role.OUTPUT and bool(binding.array or (binding.converter and binding.converter.allocate))


def _out_parameter(outputs: list[Binding], slot: int) -> Parameter:
    arrays = [binding.array for binding in outputs]
    summaries = [
        each.array.summary if each.array else each.converter.summary if each.converter else "" for each in outputs
    ]
    summary = summaries[0] if len(outputs) == 1 else f"tuple[{', '.join(summaries)}]"
    matches = [f"call.out<{array.element.tag}>({slot}, {i}, {len(arrays)})" for i, array in enumerate(arrays) if array]
    identity = tuple(array.element.stored_dtype for array in arrays if array)
    return Parameter(
        "out", None, "None", True, f"{summary} | None", ", ".join(matches) or "cwrap::Match::exact", identity
    )


class Parameters(Plugin):
    keys = (DEFAULT, KWARG_ONLY, NULLABLE)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        groups: tuple[list[Binding], ...] = ([], [], [], [])  # required, defaulted, and the same by keyword only
        for binding in wrapper.bindings.values():
            group = 0
            if binding.argument.values:
                _read_keys(binding)
                group = (binding.default is not None) + 2 * bool(binding.argument.get(KWARG_ONLY))
            if binding.role is Role.INPUT:
                groups[group].append(binding)
            elif binding.role is Role.SELF:
                binding.slot, binding.object = "cwrap::self", "self"
            elif binding.array or from_out(binding):
                wrapper.hidden.append(binding)
        parameters = wrapper.parameters
        for number, members in enumerate(groups):
            for binding in members:
                try:
                    parameters.append(_parameter(binding, str(len(parameters)), number > 1))
                except Error as error:
                    raise error.placed(binding.argument.at) from None
        if wrapper.hidden:
            self._add_hidden(wrapper)
        if len({parameter.name for parameter in parameters}) < len(parameters):
            names = [parameter.name for parameter in parameters]
            clash = next(each.binding for each in parameters if each.binding and names.count(each.name) > 1)
            hint = "`out` is taken by outputs, and `from` becomes `from_`"
            raise Error(f"two arguments have one name in Python: '{clash.name}'", clash.argument.at, hint)
        if len(parameters) > MAX_PARAMETERS:
            raise Error(f"more than {MAX_PARAMETERS} arguments", hint="pass a struct or an array")

    def _add_hidden(self, wrapper: Wrapper) -> None:
        wrapper.hidden.sort(key=lambda binding: binding.role is Role.WORKSPACE)  # the order of the signature's text
        outputs = [binding for binding in wrapper.hidden if from_out(binding)]
        if outputs and wrapper.ctx.target in PYTHON_TARGETS:
            wrapper.parameters.append(_out_parameter(outputs, len(wrapper.parameters)))
        for slot, binding in enumerate(wrapper.hidden, len(wrapper.parameters)):
            binding.slot = str(slot)
            if binding in outputs:
                binding.object = (
                    f"{binding.view}.object.get()" if binding.array else f"object_{binding.variable[4:]}.get()"
                )
