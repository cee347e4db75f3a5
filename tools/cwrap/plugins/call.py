"""The call itself, and `pass`."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Argument, Option
from cwrap.model.shapes import Number
from cwrap.model.text import names_in
from cwrap.pipeline.plan import Binding
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import LOCALS, Wrapper
from cwrap.plugins.scanning import function_templates

PASS = Key("pass", on="argument", type=bool | Code, doc="The C++ text in the call; false to leave the argument out.")
LINE_WIDTH = 110
_ONE_SPELLING = frozenset({"bool", "float32", "float64", "int16", "uint16", "int32", "uint32"})


def require_result(wrapper: Wrapper, code: str, at: Location) -> None:
    if wrapper.result is None and "result" in names_in(code):
        raise Error("there is no `result`: the function returns void", at, "add `return: int`")


def _has_other_spellings(binding: Binding) -> bool:
    if binding.array:
        return binding.array.element.dtype not in _ONE_SPELLING and not binding.array.element.is_packed
    element = binding.converter.element if binding.converter else None
    if element is None:
        return False
    return element.kind == "complex" or (binding.passed[0] == "&" and element.dtype in ("int64", "uint64"))


def _fixed_columns(binding: Binding) -> int:
    array = binding.array
    if (
        array is None
        or len(array.shape.parts) != 2
        or array.shape.batched
        or array.layout != "C"
        or array.element.is_packed
    ):
        return 0
    last = array.shape.dimensions[-1]
    return last.value if isinstance(last, Number) else 0


def _respelled(binding: Binding) -> str:
    if columns := _fixed_columns(binding):
        return f"cwrap::respell_rows<{columns}>({binding.passed})"
    return f"cwrap::respell({binding.passed})" if _has_other_spellings(binding) else binding.passed


def _wrapped(start: str, arguments: list[str], end: str) -> str:
    if len(one_line := start + ", ".join(arguments)) <= LINE_WIDTH:
        return one_line + end
    lines = [start]
    for number, argument in enumerate(arguments):
        piece = argument + ("," if number < len(arguments) - 1 else "")
        if number and len(lines[-1]) + len(piece) > LINE_WIDTH:
            lines.append(f"    {piece}")
        else:
            lines[-1] += f" {piece}" if number else piece
    return "\n".join(lines) + end


class Call(Plugin):
    keys = (PASS,)
    _templates: set[str] | None = None

    def _passed(self, argument: Argument, wrapper: Wrapper) -> str | None:
        if argument.constant:
            return argument.constant
        binding = wrapper.bindings[argument.name]
        text = binding.argument.get(PASS, True) if binding.argument.values else True
        if text is True or (text is False and argument.repeats):
            respelled = _respelled(binding)
            return respelled if respelled is binding.passed or not self._deduces(wrapper) else binding.passed
        return text.strip() if text else None

    def _deduces(self, wrapper: Wrapper) -> bool:
        """Whether the callee is a template that deduces its types, and so must see the exact ones."""
        if self._templates is None:
            self._templates = function_templates(wrapper.ctx.module)
        return wrapper.option.cname.rpartition("::")[2] in self._templates

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if wrapper.registered_flags:
            return
        arguments = [text for argument in option.arguments if (text := self._passed(argument, wrapper))]
        start, end = f"{'::' if option.cname in LOCALS else ''}{option.cname}(", ");"
        if result := wrapper.result:
            returned = any(each.variable == "result" for each in wrapper.returns)
            used = returned or any(
                "result" in names_in(each.code) for each in wrapper.statements if each.stage > Stage.CALL
            )
            if result.converter and result.converter.element and result.converter.element.kind == "complex":
                start, end = f"cwrap::complex_result<{result.cpp}>({start}", "));"
            elif result.cpp != "auto" and (result.converter is None or result.cpp == "const char*"):
                start, end = f"cwrap::pointer_result<{result.cpp[:-1]}>({start}", "));"
            if used or result.cpp != "auto":
                start = f"{'' if used else '[[maybe_unused]] '}{result.cpp} result = {start}"
        wrapper.add_written(Stage.CALL, _wrapped(start, arguments, end), place_of(option.cname, option.at), uses="")
