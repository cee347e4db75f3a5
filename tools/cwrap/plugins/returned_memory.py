"""A result that points to C's memory: an array, a string or a struct, with `free` or copied."""

from __future__ import annotations

from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.model.printing import to_cpp
from cwrap.model.text import unshadowed
from cwrap.pipeline.plan import Result, Returned
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.ownership import free_function, guard_with, refuse_null


class ReturnedMemory(Plugin):
    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        result = wrapper.result
        if result is None or not (result.settings or result.cpp.endswith("*")):
            return
        returned = next((each for each in wrapper.returns if each.variable == "result"), None)
        if returned is None or (result.converter and result.converter.owner):
            return
        free, pointer = result.settings.get("free", ""), result.cpp.removeprefix("const ")
        if free and result.settings.get("borrowed"):
            raise Error("a borrowed result is not ours to free", result.at, "remove `free` or `borrowed`")
        guard = guard_with(wrapper, returned, f"(void){unshadowed(free)}(({pointer})result);") if free else ""
        if returned.array:
            self._array(wrapper, result, returned, guard and f"{guard}, {free_function(free, pointer)}")
        elif (result.converter and result.converter.by_address) or result.settings.get("nullable") is False:
            refuse_null(wrapper, returned)
        if returned.optional:
            returned.pack = f"result ? {returned.pack} : Py_NewRef(Py_None)"

    def _array(self, wrapper: Wrapper, result: Result, returned: Returned, ownership: str) -> None:
        array = returned.array
        assert array
        if array.shape.batched:
            raise Error("a returned array has a fixed rank", result.at, "write `double[arg_n]`")
        wrapper.python_only.append(("an array that C returns", result.at))
        wrapper.ctx.headers["cwrap/python/memory.h"] = None
        sizes = [to_cpp(size, wrapper.variables, "the result") for size in array.shape.dimensions]
        refuse_null(
            wrapper, returned, "".join(f" && cwrap::Checked({size}).value" for size in sizes)
        )  # malloc(0) may be null
        length = 'call.extent("the result", {})'
        if returned.optional:  # C need not have set the lengths of nothing
            length = f"result ? {length} : 0"
        lengths = ", ".join(map(length.format, sizes))
        wrapper.add_written(Stage.FINISH, f"cwrap::Lengths result_shape = {{{lengths}}};", result.at)
        element = array.template.partition(",")[0]
        if ownership and array.element.kind != "bytes":
            returned.pack = f"cwrap::adopt_array<{element}>(call, result, result_shape, {ownership})"
        else:
            returned.pack = f"cwrap::copy_to_python<{element}>(call, result, result_shape)"
