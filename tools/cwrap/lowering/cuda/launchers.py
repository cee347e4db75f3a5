"""Writes the launcher of one wrapper: the function in a .cu file through which it reaches code that needs nvcc.

That code is a kernel with `launch`, or a host function that only nvcc can see. For a kernel, the launcher is like this:

    void cwrap_plan_scale(const cwrap::Checks& call, cwrap::cuda::Launch& launch, int arg_n, float* arg_x) {
      launch.grid((cwrap::Checked(arg_n) + 255) / 256);
      launch.block(256);
      CWRAP_KERNEL(launch, scale, (arg_n, arg_x));
    }

A launcher is compiled apart from its wrapper. So it takes, as parameters, each of the wrapper's variables that the call
or the launch's sizes name.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from cwrap.analysis.binding import Role
from cwrap.analysis.composites import is_struct_to_fill
from cwrap.analysis.invocation import CallArgument, Invocation, bare_name
from cwrap.analysis.keys import CAST_CONST
from cwrap.analysis.signature import Signature
from cwrap.lowering.calls import c_call
from cwrap.lowering.calls.branches import chained
from cwrap.lowering.calls.library_floats import library_floats_of, passed_unconverted, size_assertion
from cwrap.lowering.calls.prototypes import prototype_check
from cwrap.lowering.cuda.device_floats import changeovers
from cwrap.lowering.cuda.device_types import device_cpp, scalar_of, scalars_of
from cwrap.lowering.cuda.hook_locals import locals_named
from cwrap.lowering.cuda.launch_sizes import indexed_views, size_statement
from cwrap.lowering.variables import descriptor_of
from cwrap.lowering.wrapper import Launcher, WrapperBuilder
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import TypeEntry
from cwrap.model.printing import BUILT_IN_FUNCTIONS
from cwrap.model.scalars import with_parts
from cwrap.model.text import GPU_LOCALS, names_in, unique_name, with_variables, wrapped
from cwrap.tree.body import Region
from cwrap.tree.nodes import BlockKind, Statement
from cwrap.tree.stages import Stage
from cwrap.types.library_floats import DeviceFloatType, LibraryFloatType

_MEMBER = re.compile(r"(?:\.|->|::)\s*\w+")


def _parameter_types(signature: Signature) -> dict[str, str]:
    """Every variable of the wrapper that a launcher may take, with the type of that parameter."""
    types = {}
    for binding in signature.bindings.values():
        cpp = binding.type.cpp
        is_referred_to = binding.passing.by_address or (binding.role is Role.OUTPUT and not binding.array)
        is_referred_to = is_referred_to or is_struct_to_fill(binding)
        types[binding.variable] = f"{cpp.removesuffix('&')}&" if is_referred_to else cpp
        if binding.when:
            types[binding.when_variable] = "bool"
        if descriptor := binding.descriptor:
            cpp = f"const cwrap::DescriptorTable<{descriptor.cpp}>" if binding.listed else descriptor.cpp
            types[descriptor_of(binding)] = f"{cpp}&"
        if array := binding.item.array:
            template = "ArrayList" if binding.listed else "View"
            types[binding.view] = f"const cwrap::{template}<{array.view_arguments}>&"
        elif binding.listed:
            types[binding.view] = f"const cwrap::List<{binding.listed.item.cpp}>&"
    for variable in signature.shapes.variables.values():  # adds the dimensions that are no arguments
        types.setdefault(variable, "int64_t")
    return types | GPU_LOCALS


def _is_template(invocation: Invocation, wrapper: WrapperBuilder) -> bool:
    return "<" in invocation.callee or c_call.deduces_types(invocation, wrapper)


def needs_launcher(wrapper: WrapperBuilder) -> bool:
    """If one branch needs a launcher, all get one, since they share the structs that it fills."""
    if _device_floats(wrapper):
        return True
    return any(invocation.needs_nvcc or _takes_device_halves(invocation, wrapper) for invocation in wrapper.invocations)


def _device_floats(wrapper: WrapperBuilder) -> list[tuple[TypeEntry, LibraryFloatType]]:
    """The library's own float types that the function uses, and that only nvcc sees."""
    used = library_floats_of(wrapper.signature, wrapper.ctx.types)
    return [(entry, found) for entry, found in used if isinstance(found, DeviceFloatType)]


def _takes_device_halves(invocation: Invocation, wrapper: WrapperBuilder) -> bool:
    """Whether the callee is a template that must get CUDA's own half types, whose headers only a launcher includes."""
    if not wrapper.signature.runs_on_gpu or not invocation.is_plain or not _is_template(invocation, wrapper):
        return False
    has_halves = any(scalar.is_small_float for scalar in scalars_of(wrapper.signature))
    return has_halves and bare_name(invocation.callee) not in wrapper.ctx.c_names.own_code.mentioned


class _LauncherWriter:
    """Writes one launcher, and the statements with which its wrapper calls it."""

    def __init__(self, wrapper: WrapperBuilder, invocation: Invocation) -> None:
        signature = wrapper.signature
        self._wrapper, self._invocation, self._signature = wrapper, invocation, signature
        self._statements: list[Statement] = []
        sizes = [with_variables(text, signature.shapes.variables) for size in invocation.launch for text in size.texts]
        assembly = wrapper.assembly_in_launcher
        in_assembly = filter(None, (statement.user_code for statement in assembly))
        self._user_code = " , ".join([*invocation.user_code, *sizes, *in_assembly])
        named = names_in(self._user_code) | {binding.variable for binding in invocation.bindings}
        named |= {descriptor_of(binding) for binding in invocation.bindings if binding.descriptor}
        named |= {binding.when_variable for binding in invocation.bindings if binding.when and not binding.array}
        named |= indexed_views(signature).union(*(statement.needs for statement in assembly))
        named = named.difference(*(statement.declares for statement in assembly))

        # Each variable that is named becomes a parameter. So does one that the type of a hook's local needs.
        types = _parameter_types(signature)
        self._locals = locals_named(named - types.keys(), wrapper)
        self._local_types = " , ".join(local.cpp for local in self._locals)
        taken = named | names_in(self._local_types)
        self._parameters = {name: cpp for name, cpp in types.items() if name in taken}
        self._parameters |= {local.name: local.cpp for local in self._locals}
        self._refuse_names_from_code()
        self._declare_real(named | names_in(invocation.callee))
        self._renamed = self._change_to_device_floats()
        self._statements += assembly

    def _refuse_names_from_code(self) -> None:
        """Raises an Error for a name that `code` defines, since that text is only in the wrapper's file."""
        hidden = self._wrapper.ctx.c_names.own_code.defined - self._parameters.keys()
        variables = {**BUILT_IN_FUNCTIONS, **self._signature.shapes.variables}
        texts = [(argument.user_code, argument.at) for argument in self._invocation.arguments]
        texts += [(made.user_code, made.at or self._invocation.at) for made in self._wrapper.assembly_in_launcher]
        texts += [(with_variables(" , ".join(size.texts), variables), size.at) for size in self._invocation.launch]
        for text, at in texts:
            if names := sorted(names_in(_MEMBER.sub("", text)) & hidden):
                hint = "move it to a header, or compute the value in `before_call` and name that local here"
                raise Error(f"nvcc compiles this, and never sees '{names[0]}', which is in `code`", at, hint)

    def _refuse_addresses_of_locals(self) -> None:
        addresses = {local.name if local.is_array else f"&{local.name}": local.name for local in self._locals}
        for argument in self._invocation.arguments:
            if name := addresses.get(argument.user_code.replace(" ", "")):
                message = f"a kernel cannot reach '{name}', which is in the host's memory"
                raise Error(message, argument.at, "pass its numbers, or a struct of them, by value")

    def _add(self, code: str, at: Location, user_code: str = "") -> None:
        """Adds a statement to the launcher."""
        author = self._wrapper.ctx.author
        self._statements.append(Statement(code, author, at, Stage.CALL, blames_declaration=True, user_code=user_code))

    def _add_call(self, code: str) -> None:
        user_code = " , ".join(filter(None, [self._invocation.callee, self._user_code, self._local_types]))
        self._add(code, self._invocation.at, user_code)

    def _declare_real(self, named: set[str]) -> None:
        """Repeats the wrapper's aliases, such as `real`, where they are used, with CUDA's own types."""
        for name, dtype in with_parts(self._signature.option.named_dtypes).items():
            if name in named:
                self._add(f"using {name} = {device_cpp(dtype)};", self._signature.option.at)

    def _change_to_device_floats(self) -> dict[str, str]:
        """Returns the new name of each parameter that makes way for a variable of the library's type."""
        for entry, found in _device_floats(self._wrapper):
            self._add('static_assert({}, "{}");'.format(*size_assertion(entry, found)), entry.at)
        changes = list(changeovers(self._signature, self._parameters, self._locals))
        for change in changes:
            self._add(change.code, self._invocation.at)
        return {change.variable: change.parameter for change in changes}

    def _calling(self, start: str, own_arguments: Iterable[str]) -> Statement:
        """The wrapper's statement that calls the launcher."""
        code = wrapped(f"{start}(", [*own_arguments, *self._parameters], ");")
        needs, at = self._parameters, self._invocation.at
        return self._wrapper.statement(
            Stage.CALL, code, at, needs=needs, user_code=self._user_code, blames_declaration=True
        )

    def _finish(self, start: str, own_parameters: Iterable[str]) -> None:
        # An array whose descriptor is passed may be needed only for its view, or only in case it is None.
        described = {binding.variable for binding in self._signature.bindings.values() if binding.descriptor}
        unused = {name: "[[maybe_unused]] " * (name in described) for name in self._parameters}
        taken = (f"{unused[name]}{cpp} {self._renamed.get(name, name)}" for name, cpp in self._parameters.items())
        parameters = [*own_parameters, *taken]
        header = wrapped(f"{start}(", parameters, ")")
        self._wrapper.launchers.append(Launcher(self._signature, self._invocation, header, tuple(self._statements)))

    def plan_launch(self, name: str, launch: str) -> Statement:
        """Writes a launcher that fills in the variable `launch`, and returns the statement that calls it."""
        wrapper, invocation, hook_locals = self._wrapper, self._invocation, [local.name for local in self._locals]
        for size in invocation.launch:
            self._add(size_statement(size, wrapper, launch, hook_locals), size.at, " , ".join(size.texts))
        self._refuse_addresses_of_locals()
        arguments = [
            passed_unconverted(argument.binding) if argument.binding else c_call.user_argument(argument, wrapper)
            for argument in invocation.arguments
        ]
        kernel = c_call.callee_of(invocation, self._signature)
        macro = "CWRAP_KERNEL_CASTING_CONST" if wrapper.option.get(CAST_CONST) else "CWRAP_KERNEL"
        if "," in kernel:  # the comma of `f<A, B>` would split the macro's argument
            kernel = f"({kernel})"
        self._add_call(wrapped(f"{macro}({launch}, {kernel}, (", arguments, "));"))

        self._finish(f"void {name}", ["const cwrap::Checks& call", f"cwrap::cuda::Launch& {launch}"])
        return self._calling(name, ["call", launch])

    def _host_argument(self, argument: CallArgument) -> str:
        """A template gets CUDA's own half and complex types, in place of the wrapper's."""
        binding, invocation, signature = argument.binding, self._invocation, self._signature
        is_itself = binding and not binding.descriptor
        if binding and is_itself and _is_template(invocation, self._wrapper) and (scalar := scalar_of(binding)):
            if scalar.is_small_float:  # a library's own type stays as it is
                return f"cwrap::cuda::native({c_call.exact_argument(binding, signature)})"
            for name, dtype in signature.option.named_dtypes.items():
                is_meant = scalar.kind == "complex" and scalar.dtype == dtype
                if is_meant and not binding.listed and name in names_in(invocation.callee):
                    return f"cwrap::cuda::as_real<{name}>({c_call.exact_argument(binding, signature)})"
        return c_call.argument_text(argument, invocation, self._wrapper)

    def call_host_function(self, name: str, taking_result: str) -> Statement:
        """The launcher calls the function, and returns its result to the wrapper."""
        wrapper, invocation = self._wrapper, self._invocation
        if check := prototype_check(invocation, wrapper):
            self._add(check, invocation.at)
        start, end = c_call.around_arguments(invocation, self._signature)
        arguments = [self._host_argument(argument) for argument in invocation.arguments]
        self._add_call(wrapped(f"return {start}" if invocation.result else start, arguments, end))

        returns = c_call.result_cpp(invocation.result) if invocation.result else "void"
        self._finish(f"{returns} {name}", ["const cwrap::Checks& call"])
        return self._calling(f"{taking_result}{name}", ["call"])


def _new_name(wrapper: WrapperBuilder, invocation: Invocation) -> str:
    """Such as `cwrap_plan_attend_float16_64`."""
    signature, taken = wrapper.signature, wrapper.ctx.launcher_names
    branch = signature.branches[len(wrapper.launchers)]
    parts = ["cwrap", "plan" if invocation.launch else "call", signature.full_name, wrapper.option.dtype_suffix]
    parts += [f"case{branch.case}"] if signature.conditions else []
    parts += [re.sub(r"\W", "", constant.shown.lower()) for _, constant in branch.constants]
    name = unique_name("_".join(filter(None, parts)), taken)
    taken.add(name)
    return name


def call_host_function(wrapper: WrapperBuilder, invocation: Invocation, taking_result: str) -> Statement:
    """Gives the wrapper a launcher, and returns the statement that calls it in place of the C function."""
    return _LauncherWriter(wrapper, invocation).call_host_function(_new_name(wrapper, invocation), taking_result)


def launch_kernels(wrapper: WrapperBuilder) -> None:
    """A launcher only fills in a cwrap::cuda::Launch. The wrapper checks that, and later runs it."""
    launch, at = wrapper.fresh("launch"), wrapper.invocations[0].at
    calls = [
        _LauncherWriter(wrapper, invocation).plan_launch(_new_name(wrapper, invocation), launch)
        for invocation in wrapper.invocations
    ]
    planning = (
        wrapper.statement(Stage.CALL, f"cwrap::cuda::Launch {launch}(call);", at),
        *chained(wrapper, calls),
        wrapper.statement(Stage.CALL, f"call.check_launch({launch});", at),
    )
    wrapper.body.enclose(Region(BlockKind.LAUNCH, Stage.COMMIT, Stage.ADOPT, planning))
    wrapper.add(Stage.CALL, f"{launch}.run(call.stream());", at)
