"""`launch`, and host functions that only nvcc can see: each is called from a launcher in a generated .cu file."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Container, Iterable

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.binding import Binding, Role
from cwrap.analysis.dimensions import counts, operands
from cwrap.analysis.keys import LAUNCH
from cwrap.analysis.signature import LaunchSize, Signature
from cwrap.headers.own_code import OwnCode
from cwrap.model.errors import Error, suggest_or_list
from cwrap.model.location import Location
from cwrap.model.nodes import Module, Option
from cwrap.model.printing import BUILT_IN_FUNCTIONS, to_cpp
from cwrap.model.scalars import DTYPES, component
from cwrap.model.shapes import Call, Expression, Number, Operation, indexed_names
from cwrap.model.text import GPU_LOCALS, names_in, wrapped
from cwrap.pipeline.invocation import Invocation, Passed, bare_name
from cwrap.pipeline.output import Launcher, Output
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.statements import Stage, Statement
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.arrays.array_kind import ArrayKind
from cwrap.plugins.calls import call
from cwrap.plugins.calls.prototypes import prototype_check
from cwrap.plugins.cuda.hook_locals import locals_named
from cwrap.plugins.cuda.launcher_files import launcher_files, scalar_of, with_zeroing_kernel

_MEMBER = re.compile(r"(?:\.|->|::)\s*\w+")
# What `real` is in device code.
_DEVICE_TYPES = {
    "float8_e4m3fn": "__nv_fp8_e4m3",
    "float8_e5m2": "__nv_fp8_e5m2",
    "float16": "__half",
    "bfloat16": "__nv_bfloat16",
    "complex64": "cuda::std::complex<float>",
    "complex128": "cuda::std::complex<double>",
}


def _variable_types(signature: Signature) -> dict[str, str]:
    """Every variable of the wrapper that a launcher may take, with the type of that parameter."""
    types = {}
    for binding in signature.bindings.values():
        is_referred_to = binding.passing.by_address or (binding.role is Role.OUTPUT and not binding.array)
        types[binding.variable] = f"{binding.kind.cpp.removesuffix('&')}&" if is_referred_to else binding.kind.cpp
        if isinstance(binding.kind, ArrayKind):
            types[binding.view] = f"const cwrap::View<{binding.kind.view_arguments}>&"
        elif isinstance(binding.item, ArrayKind):
            types[binding.view] = f"const cwrap::ArrayList<{binding.item.view_arguments}>&"
        elif binding.kind.listed:
            types[binding.view] = f"const cwrap::List<{binding.item.cpp}>&"
    for variable in signature.shapes.variables.values():
        types.setdefault(variable, "int64_t")
    return types | GPU_LOCALS


def _indexed_views(signature: Signature) -> set[str]:
    """An index in a launch's size is checked against the view of its array."""
    variables = signature.shapes.variables
    indexed = (name for size in signature.launch for tree in size.expressions for name in indexed_names(tree))
    return {variables[f"{name}[:]"] for name in indexed if f"{name}[:]" in variables}


def _check_names(size: LaunchSize, wrapper: Wrapper, taken: Container[str]) -> None:
    signature, c_names = wrapper.signature, wrapper.ctx.c_names
    by_variable = {each.variable: each for each in signature.bindings.values()}
    known = [name for name in signature.shapes.variables if not name.startswith("arg_")]
    for name in (name for expression in size.expressions for name in operands(expression)):
        binding = by_variable.get(signature.shapes.variables.get(name, ""))
        if binding and not counts(binding):
            hint = f"write {binding.view}.size for its length" if binding.array else "a size is integer arithmetic"
            raise Error(f"`{size.key}` uses '{name}', which is not an integer", size.at, hint)
        if (
            name not in signature.shapes.variables
            and name not in taken
            and name.islower()
            and "::" not in name
            and name not in names_in(c_names.code)
        ):
            raise Error(f"`{size.key}` uses '{name}', which is unknown here", size.at, suggest_or_list(name, known))


def _with_plain_operands(expression: Expression, templates: set[str]) -> Expression:
    """A template such as `ceil_div(T, T)` can deduce its type only if every operand is an int64_t."""
    if not isinstance(expression, Call | Operation):
        return expression
    parts = tuple(_with_plain_operands(each, templates) for each in expression.operands)
    if isinstance(expression, Call) and expression.function in templates - set(BUILT_IN_FUNCTIONS):
        return Call(f"::{expression.function}", tuple(Operation("+", (each, Number(0, "0"))) for each in parts))
    return dataclasses.replace(expression, operands=parts)


def _is_template(invocation: Invocation, wrapper: Wrapper) -> bool:
    return "<" in invocation.callee or call.deduces_types(invocation, wrapper)


def _takes_device_halves(invocation: Invocation, wrapper: Wrapper, own_code: OwnCode) -> bool:
    """Whether it is a template for CUDA's own half types, whose headers only a launcher includes."""
    signature = wrapper.signature
    if not invocation.is_plain or not _is_template(invocation, wrapper):
        return False
    scalars = [*map(scalar_of, signature.bindings.values()), DTYPES.get(signature.option.dtype or "")]
    has_halves = any(scalar and scalar.is_small_float for scalar in scalars)
    return has_halves and bare_name(invocation.callee) not in own_code.mentioned


class _Writer:
    """The launcher of one wrapper."""

    def __init__(self, wrapper: Wrapper, invocation: Invocation, own_code: OwnCode) -> None:
        self.wrapper, self.invocation, self.signature = wrapper, invocation, wrapper.signature
        self.statements: list[Statement] = []
        self.written = [each.written for each in invocation.arguments if each.written]
        self.written += [
            with_variables(text, self.signature.shapes.variables) for size in invocation.launch for text in size.texts
        ]
        named = names_in(" , ".join(self.written))
        named.update(each.binding.variable for each in invocation.arguments if each.binding)
        named |= _indexed_views(self.signature)
        types = _variable_types(self.signature)
        self.locals = locals_named(named - types.keys(), wrapper, own_code)
        self.local_types = " , ".join(local.cpp for local in self.locals)
        taken = named | names_in(self.local_types)
        self.variables = {name: cpp for name, cpp in types.items() if name in taken}
        self.variables |= {local.name: local.cpp for local in self.locals}
        self._refuse_hidden(own_code.defined - self.variables.keys())
        self._name_dtype(named | names_in(invocation.callee))

    def _refuse_hidden(self, hidden: set[str]) -> None:
        variables = self.signature.shapes.variables
        texts = [(passed.written, passed.at) for passed in self.invocation.arguments]
        texts += [(with_variables(" , ".join(size.texts), variables), size.at) for size in self.invocation.launch]
        for text, at in texts:
            if names := sorted(names_in(_MEMBER.sub("", text)) & hidden):
                hint = "move it to a header, or compute the value in `before_call` and name that local here"
                raise Error(f"nvcc compiles this, and never sees '{names[0]}', which is in `code`", at, hint)

    def add(self, code: str, at: Location, written: str = "") -> None:
        self.statements.append(Statement(Stage.CALL, code, self.wrapper.ctx.running, at, True, written=written))

    def _name_dtype(self, named: set[str]) -> None:
        if dtype := self.signature.option.dtype:
            for name, meant in (("real", dtype), ("real_part", component(dtype))):
                if name in named:
                    self.add(f"using {name} = {_DEVICE_TYPES.get(meant, DTYPES[meant].cpp)};", self.signature.option.at)

    def launcher(self, start: str, own: Iterable[str]) -> Launcher:
        parameters = [*own, *(f"{cpp} {name}" for name, cpp in self.variables.items())]
        return Launcher(self.signature, wrapped(f"{start}(", parameters, ")"), tuple(self.statements))

    def _refuse_addresses_of_locals(self) -> None:
        addresses = {local.name if local.is_array else f"&{local.name}": local.name for local in self.locals}
        for passed in self.invocation.arguments:
            if name := addresses.get(passed.written.replace(" ", "")):
                message = f"a kernel cannot reach '{name}', which is in the host's memory"
                raise Error(message, passed.at, "pass its numbers, or a struct of them, by value")

    def launch_kernel(self, name: str) -> Launcher:
        wrapper, invocation, variables = self.wrapper, self.invocation, self.signature.shapes.variables
        launch, templates = wrapper.fresh("launch"), wrapper.ctx.c_names.function_templates
        for size in invocation.launch:
            _check_names(size, wrapper, [local.name for local in self.locals])
            sizes = [
                to_cpp(_with_plain_operands(each, templates), variables, f"`{size.key}`") for each in size.expressions
            ]
            self.add(wrapped(f"{launch}.{size.key}(", sizes, ");"), size.at, " , ".join(size.texts))
        self._refuse_addresses_of_locals()
        arguments = [
            each.binding.variable if each.binding else call.written_argument(each, wrapper)
            for each in invocation.arguments
        ]
        kernel = call.callee_of(invocation, self.signature)
        macro = "CWRAP_KERNEL_CASTING_CONST" if self.signature.option.get(call.CAST_CONST) else "CWRAP_KERNEL"
        code = wrapped(f"{macro}({launch}, {f'({kernel})' if ',' in kernel else kernel}, (", arguments, "));")
        self.add(code, invocation.at, " , ".join([invocation.callee, *self.written, self.local_types]))

        body, at = wrapper.body, invocation.at
        planning = wrapped(f"{name}(", ["call", launch, *self.variables], ");")
        body.add(Stage.PLAN_LAUNCH, f"cwrap::cuda::Launch {launch}(call);", at)
        body.add(Stage.PLAN_LAUNCH, planning, at, needs=self.variables, written=" , ".join(self.written), located=True)
        body.add(Stage.PLAN_LAUNCH, f"call.check_launch({launch});", at)
        body.add(Stage.CALL, f"{launch}.run(call.stream());", at)
        return self.launcher(f"void {name}", ["const cwrap::Checks& call", f"cwrap::cuda::Launch& {launch}"])

    def _host_argument(self, passed: Passed) -> str:
        binding = passed.binding
        scalar = scalar_of(binding) if binding and _is_template(self.invocation, self.wrapper) else None
        if binding and scalar and scalar.is_small_float:
            return f"cwrap::cuda::native({self._exactly(binding)})"
        is_real = scalar and scalar.kind == "complex" and scalar.dtype == self.signature.option.dtype
        if binding and is_real and not binding.kind.listed and "real" in names_in(self.invocation.callee):
            return f"cwrap::cuda::as_real<real>({self._exactly(binding)})"
        return call.argument_text(passed, self.invocation, self.wrapper)

    def _exactly(self, binding: Binding) -> str:
        """In the declared type, which a template deduces."""
        text, ctype = binding.kind.passed(binding), binding.argument.ctype
        casts = ctype.const and ctype.pointers and self.signature.option.get(call.CAST_CONST)
        return f"cwrap::without_const({text})" if casts else text

    def call_host_function(self, name: str) -> Launcher:
        wrapper, invocation = self.wrapper, self.invocation
        if check := prototype_check(invocation, wrapper):
            self.add(check, invocation.at)
        start, end = call.around_arguments(invocation, self.signature)
        arguments = [self._host_argument(each) for each in invocation.arguments]
        code = wrapped(f"return {start}" if invocation.result else start, arguments, end)
        self.add(code, invocation.at, " , ".join([invocation.callee, *self.written, self.local_types]))

        declaration = call.result_declaration(wrapper) if invocation.result else ""
        code = wrapped(f"{declaration}{name}(", ["call", *self.variables], ");")
        wrapper.body.add(
            Stage.CALL, code, invocation.at, needs=self.variables, written=" , ".join(self.written), located=True
        )
        returns = call.result_type(invocation.result) if invocation.result else "void"
        return self.launcher(f"{returns} {name}", ["const cwrap::Checks& call"])


class CudaLaunchers(Plugin):
    keys = (LAUNCH,)

    def __init__(self) -> None:
        self._launchers: dict[str, Launcher] = {}

    def _fresh_name(self, verb: str, signature: Signature) -> str:
        parts = ("cwrap", verb, signature.full_name, signature.option.dtype)
        name = wanted = re.sub(r"\W", "_", "_".join(filter(None, parts)), flags=re.ASCII)
        count = 1
        while name in self._launchers:
            count += 1
            name = f"{wanted}_{count}"
        return name

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        invocation = wrapper.invocation
        if invocation is None or not wrapper.signature.runs_on_gpu:
            return
        own_code = wrapper.ctx.c_names.own_code
        if _takes_device_halves(invocation, wrapper, own_code):
            invocation = wrapper.invocation = invocation._replace(needs_nvcc=True)
        if not invocation.needs_nvcc:
            return
        writer, name = (
            _Writer(wrapper, invocation, own_code),
            self._fresh_name("plan" if invocation.launch else "call", wrapper.signature),
        )
        self._launchers[name] = writer.launch_kernel(name) if invocation.launch else writer.call_host_function(name)

    def process_module(self, module: Module, out: Output) -> None:
        for launcher in self._launchers.values():
            condition, prototype = launcher.signature.condition, f"{launcher.header};"
            out.prototypes.append(f"#if {condition}\n{prototype}\n#endif" if condition else prototype)
        files = launcher_files(list(self._launchers.values()), out) if self._launchers else {}
        out.launcher_files += with_zeroing_kernel(list(files.values()), out)
        out.build.cuda = out.build.cuda._replace(included_sources=tuple(filter(None, files)))
