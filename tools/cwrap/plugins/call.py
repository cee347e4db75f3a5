"""The call itself, and `pass`."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.keys import Code, Key
from cwrap.model.location import Location, place_of
from cwrap.model.nodes import Argument, Option
from cwrap.model.shapes import Number
from cwrap.model.text import WRAPPER_LOCALS, names_in, split_at_commas
from cwrap.pipeline.plan import Binding, Passed, Result
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.expressions import as_written, warn_of_bare_names
from cwrap.plugins.scanning import Guesses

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


def wrapped(start: str, arguments: list[str], end: str) -> str:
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


def _callee(wrapper: Wrapper) -> str:
    """A kernel may have the name of a local, such as `stack` or `arg_max`."""
    cname = wrapper.option.cname
    head = cname.partition("<")[0].strip()
    is_local = (
        head == "real"
        or head in WRAPPER_LOCALS
        or any(
            head == each.view or (head == each.variable and (each.array or each.integer or each.is_real))
            for each in (wrapper.bindings.values() if head.startswith(("arg_", "view_")) else ())
        )
    )
    return f"::{cname}" if is_local else cname


def _result_conversion(result: Result, is_returned: bool) -> str:
    """The function that makes the declared type of what C returns, if one is needed."""
    element = result.converter and result.converter.element
    if element and element.kind == "complex":
        return f"cwrap::complex_result<{result.cpp}>"
    if result.cpp != "auto" and (result.converter is None or result.cpp == "const char*"):
        return f"cwrap::pointer_result<{result.cpp[:-1]}>"
    is_number = (element and element.kind != "bool") or result.cpp == "char"
    return f"call.{'result' if is_returned else 'status'}<{result.cpp}>" if is_number else ""


class Call(Plugin):
    keys = (PASS,)
    _guesses: Guesses | None = None

    def _passed(self, argument: Argument, wrapper: Wrapper) -> list[Passed]:
        if argument.constant:
            return self._written(argument.constant, wrapper, argument.at, "a CONSTANT")
        binding = wrapper.bindings[argument.name]
        text = binding.argument.get(PASS, True) if binding.argument.values else True
        if text is True or (text is False and argument.repeats):
            respelled = _respelled(binding)
            text = respelled if respelled is binding.passed or not self._deduces(wrapper) else binding.passed
            return [Passed(text, argument.at, binding)]
        return self._written(text, wrapper, binding.argument.where(PASS), binding.name) if text else []

    def _written(self, text: str, wrapper: Wrapper, at: Location, what: str) -> list[Passed]:
        warn_of_bare_names(text, wrapper, at)
        return [Passed(as_written(each, wrapper, what), at, None, each) for each in split_at_commas(text.strip())]

    def _deduces(self, wrapper: Wrapper) -> bool:
        """Whether the callee is a template that deduces its types, and so must see the exact ones."""
        self._guesses = self._guesses or Guesses(wrapper.ctx)
        return wrapper.option.cname.rpartition("::")[2] in self._guesses.function_templates

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        if wrapper.registered_flags:
            return
        wrapper.callee = _callee(wrapper)
        wrapper.passed = [passed for argument in option.arguments for passed in self._passed(argument, wrapper)]
        start, end = f"{wrapper.callee}(", ");"
        if result := wrapper.result:
            returned = any(each.variable == "result" for each in wrapper.returns)
            used = returned or any(
                "result" in names_in(each.code) for each in wrapper.statements if each.stage > Stage.CALL
            )
            if conversion := _result_conversion(result, returned):
                start, end = f"{conversion}({start}", "));"
            if used or result.cpp != "auto":
                start = f"{'' if used else '[[maybe_unused]] '}{result.cpp} result = {start}"
        code = wrapped(start, [each.text for each in wrapper.passed], end)
        wrapper.add_written(Stage.CALL, code, place_of(option.cname, option.at), uses="")
