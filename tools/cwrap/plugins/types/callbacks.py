"""`callback`: a Python callable as a C function pointer."""

from __future__ import annotations

import re
from collections.abc import Hashable

from cwrap.analysis.arithmetic import with_variables
from cwrap.analysis.binding import Binding
from cwrap.analysis.keys import CONVENTION, KEEP_ALIVE
from cwrap.analysis.kind import Kind, Spellings, is_null_word
from cwrap.analysis.ownership import is_handle, is_stored_callback
from cwrap.model.ctype import CType, Declarator, parse_type
from cwrap.model.errors import Error, located_at, suggest_or_list
from cwrap.model.keys import Code, Key
from cwrap.model.nodes import Option, TypeEntry
from cwrap.model.shapes import Name
from cwrap.model.text import indent, names_in, wrapped
from cwrap.pipeline.base_kind import NULL_DEFAULT, BaseKind, attribute_of
from cwrap.pipeline.context import Context
from cwrap.pipeline.plugin import PYTHON_TARGETS, Plugin
from cwrap.pipeline.statements import Stage
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.calls.fortran import FORTRAN_CONVENTIONS
from cwrap.plugins.calls.handles import freeing_on_success, holder_of_callbacks
from cwrap.plugins.calls.pointers import slots_of
from cwrap.plugins.types.callback_parameters import ParameterReader, parse_parameter
from cwrap.plugins.types.stored_callbacks import stores_callbacks

CALLBACK = Key("callback", on="type", type=Code, doc="The C signature of a callback: `double(double x, void* data)`.")
USERDATA = Key(
    "userdata",
    on="type",
    type=str,
    doc="The callback's parameter through which C passes its context, or a C++ expression that gets it from them.",
)
ON_ERROR = Key(
    "on_error",
    on="type",
    type=Code,
    doc="What C gets once the callback has raised. Default: zero. In a `void` one, an expression that tells C so.",
)
_SIGNATURE = re.compile(r"([^()]+?)(?:\(\s*\*\s*\w*\s*\))?\s*\((.*)\)", re.DOTALL)
_TOP_LEVEL_COMMA = re.compile(r",(?![^\[<]*[\]>])")


def _userdata(entry: TypeEntry, parameters: list[Declarator], variables: dict[str, str]) -> str | None:
    """The C++ for the context that C passes back."""
    text = entry.get(USERDATA)
    if not text:
        return None
    if not text.isidentifier():
        return with_variables(text, variables)
    if not any(each.name == text and each.ctype.base == "void" for each in parameters):
        raise Error(f"the callback has no `void* {text}`", entry.where(USERDATA), suggest_or_list(text, variables))
    return variables[text]


def _check_result(kind: Kind, ctype: CType, convention: str) -> None:
    if is_handle(kind) or (kind.can_be_null and (ctype.pointers or kind.points_to_host)):
        raise Error(f"a callback cannot return a '{ctype}'", hint="nothing would keep the memory alive")
    if kind.points_to_host:
        hint = "nothing would keep the text alive: leave that field out of `struct`, or make it a `char` array"
        raise Error(f"a callback cannot return a '{ctype}', which points to text", hint=hint)
    is_complex = kind.number is not None and kind.number.kind == "complex"
    if convention in FORTRAN_CONVENTIONS and (ctype.base == "char" or (is_complex and convention != "fortran")):
        hint = f"it comes back through a hidden first argument: write `void({ctype} result[1], ...)`"
        raise Error(f"under `convention: {convention}`, a callback cannot return a '{ctype}'", hint=hint)


def _returned(kind: Kind, convention: str) -> str:
    """The C++ for what the function that C calls returns."""
    if convention in FORTRAN_CONVENTIONS and kind.number:
        if kind.number.is_whole:
            return "int64_t(result)"  # right for an INTEGER or a LOGICAL of any size
        if convention == "f2c" and kind.number.dtype == "float32":
            return "double(result)"
    return "result"


class CallbackKind(BaseKind):
    headers = ("cwrap/python/callbacks/callbacks.h",)
    holds_gil = True
    can_be_null = True
    can_be_kept = False
    calls_python = True

    def __init__(self, entry: TypeEntry, ctx: Context, convention: str = "c") -> None:
        self.entry, is_fortran = entry, convention in FORTRAN_CONVENTIONS
        match = _SIGNATURE.fullmatch(entry.get(CALLBACK).strip())
        if not match:
            raise Error("this is not a C signature", hint="write `double(double x, void* data)`")
        texts = [] if match[2].strip() in ("", "void") else _TOP_LEVEL_COMMA.split(match[2])
        parameters = [each._replace(name=each.name or str(i)) for i, each in enumerate(map(parse_parameter, texts))]
        variables = {each.name: f"arg_{each.name}" for each in parameters}
        self.userdata = _userdata(entry, parameters, variables)
        sizes = [size for each in parameters if each.shape for size in each.shape.dimensions]
        hidden = {size.name for size in sizes if isinstance(size, Name)} | {entry.get(USERDATA, "")}
        reader = ParameterReader(parameters, hidden, is_fortran, entry.at, ctx)
        self.parameters = [reader.describe(each, text) for each, text in zip(parameters, texts, strict=True)]
        self.variables = variables
        result = parse_type(match[1])
        self.result = None if result.name == "void" else ctx.kind(result, entry.at)
        if self.result:
            _check_result(self.result, result, convention)
        self.returned = _returned(self.result, convention) if self.result else ""
        self.on_error = entry.get(ON_ERROR, "").strip()
        self.cpp = entry.ctype.name
        self.has_complex = any("complex" in each.base.lower() for each in (result, *(p.ctype for p in parameters)))
        self.written = "\n".join([self.on_error, self.result.written]).strip() if self.result else ""
        self.also_written = "\n".join(
            [entry.get(CALLBACK), self.userdata or "", self.on_error, *(each.written for each in self.parameters)]
        )
        self.c_names = ctx.c_names

    @property
    def annotation(self) -> str:
        shown = ", ".join(each.annotation for each in self.parameters if each.pack)
        return f"collections.abc.Callable[[{shown}], {self.result.annotation if self.result else 'object'}]"

    @property
    def summary(self) -> str:
        return "Callable"

    @property
    def identity(self) -> Hashable:
        return "callable"

    def match(self, slot: str) -> str:
        return f"call.passes(!call.given({slot}) || PyCallable_Check(call.object({slot})))"

    def default(self, text: str) -> Spellings:
        if super().default(text) is not NULL_DEFAULT:
            raise Error("a callback can only default to None", hint="write `default: NULL`")
        return NULL_DEFAULT

    def _trampoline(self, invoke: str) -> list[str]:
        """The body of the function that C calls. `invoke` is the start of the call that runs Python."""
        steps = list(dict.fromkeys(each.before for each in self.parameters))
        steps.append(wrapped("call.run({", [each.pack for each in self.parameters if each.pack], "});", margin=4))
        if self.result:
            steps.append(f"result = {self.result.read('0')};")
        elif any(parameter.after for parameter in self.parameters):  # it has arrays to fill
            steps.append("cwrap::refuse_returned_array(call);")
        steps += [each.after for each in self.parameters]
        lines = [f"{invoke}, [&](cwrap::Invocation& call) {{", *(indent(step) for step in steps if step), "});"]
        if self.result:
            first_value = f" = {self.on_error}" if self.on_error else "{}"
            return [f"{self.result.cpp} result{first_value};", *lines, f"return {self.returned};"]
        if self.on_error:
            telling = f"if (!has_run) (void)({with_variables(self.on_error, self.variables)});"
            return [f"bool has_run = {lines[0]}", *lines[1:], telling]
        return lines

    def _function(self, start: str, invoke: str, end: str, first: tuple[str, ...] = ()) -> list[str]:
        parameters = [*first, *(each.declaration for each in self.parameters)]
        return [wrapped(f"{start}[](", parameters, ") {"), *map(indent, self._trampoline(invoke)), f"}}{end}"]

    def _lent(self, binding: Binding, declaration: str, ticket: str) -> list[str]:
        name, slot = binding.stem, binding.slot
        lines = [
            f'static const cwrap::CallbackSite site_{name}{{"the result of {name}", {str(binding.nullable).lower()}}};',
            f"cwrap::Callback callback_{name}(call, {slot}, site_{name}{f', {ticket}' if ticket else ''});",
        ]
        if self.userdata:
            lines.append(f"[[maybe_unused]] void* userdata_{name} = callback_{name}.userdata();")
        context = f", {self.userdata}" if self.userdata else ""
        return lines + self._function(f"{declaration}+", f"cwrap::Callback::invoke(site_{name}{context}", ";")

    def _stored(self, binding: Binding, declaration: str, ticket: str, function: str) -> list[str]:
        name, nullable = binding.stem, str(binding.nullable).lower()
        may_share = str(binding.argument.get(KEEP_ALIVE) != "latest").lower()
        stored = f"cwrap::Stored::make(call, {binding.slot}, site_{name}, {ticket}, /* may share */ {may_share})"
        lines = [f'static cwrap::StoredSite site_{name}{{"{function}", "the result of {name}", {nullable}}};']
        if not self.userdata:
            lines.append(f"cwrap::Stored* callback_{name} = {stored};")
            start = f"{declaration}cwrap::thunk_for(call, callback_{name}, "
            return lines + self._function(start, f"cwrap::Stored::invoke(site_{name}, thunk", ");", ("int thunk",))
        lines += [f"{stored};", f"[[maybe_unused]] void* userdata_{name} = reinterpret_cast<void*>({ticket});"]
        return lines + self._function(f"{declaration}+", f"cwrap::Stored::invoke(site_{name}, {self.userdata}", ";")

    def declaration(self, binding: Binding, function: str, ticket: str) -> str:
        """`ticket` is the variable with the call's userdata, if it stores any callback."""
        start = f"{attribute_of(binding)}auto {binding.variable} = "
        is_stored = is_stored_callback(binding)
        lines = self._stored(binding, start, ticket, function) if is_stored else self._lent(binding, start, ticket)
        if binding.nullable:
            lines.append(f"if (call.is_none({binding.slot})) {binding.variable} = nullptr;")
        return "\n".join(lines)

    def respelled(self, binding: Binding) -> str:
        is_own = self.has_complex and binding.is_given
        return f"cwrap::respell_function({binding.variable})" if is_own else self.passed(binding)

    def computed(self, binding: Binding, value: str) -> str:
        cpp = self.cpp if self.cpp in self.c_names.mentioned else "auto"  # C need not have a name for the type
        pointer = "nullptr" if is_null_word(value) or value == "0" else value
        return f"{attribute_of(binding)}{cpp} {binding.variable} = {pointer};"


def _hands_over_userdata(wrapper: Wrapper, callbacks: list[Binding]) -> bool:
    option = wrapper.signature.option
    texts = [value for node in (option, *option.arguments) for value in node.values.values() if isinstance(value, str)]
    named = names_in(" ".join([*texts, *(each.constant or "" for each in option.arguments)]))
    named |= wrapper.body.names_used(wrapper.body.statements) | wrapper.ctx.c_names.named_by_macros
    return any(f"userdata_{each.stem}" in named for each in callbacks)


def _check_userdata(option: Option, callbacks: list[Binding], ctx: Context) -> None:
    known = {
        f"userdata_{each.stem}" for each in callbacks if isinstance(each.kind, CallbackKind) and each.kind.userdata
    }
    for argument in option.arguments:
        name = (argument.constant or "").strip()
        if name.startswith("userdata_") and name.isidentifier() and name not in known | ctx.c_names.mentioned:
            hint = "write `userdata_f` for a callback `f` whose type has `userdata`"
            raise Error(f"no callback of this function gives {name}", argument.at, hint)


def _declare_ticket(wrapper: Wrapper, callbacks: list[Binding]) -> str:
    holder, name = holder_of_callbacks(wrapper.signature), wrapper.fresh("ticket")
    is_repeatable = holder is not None and all(map(is_stored_callback, callbacks))
    lasting = [each for each in callbacks if each.argument.get(KEEP_ALIVE) != "latest"]
    value = f"cwrap::ticket_for(call, {holder}, {slots_of(lasting)})" if is_repeatable else "cwrap::new_ticket()"
    has_userdata = all(isinstance(each.kind, CallbackKind) and each.kind.userdata for each in callbacks)
    if is_repeatable and has_userdata and not _hands_over_userdata(wrapper, callbacks):
        value = f"cwrap::pointer_as_ticket({holder})"
    wrapper.body.add(Stage.PREPARE, f"const uintptr_t {name} = {value};", wrapper.signature.option.at)
    return name


def _raising(waiter: str, wrapper: Wrapper) -> str:
    undoing = freeing_on_success(wrapper.signature, f"{waiter}.has_failed()")
    return "\n".join([*undoing, f"{waiter}.raise_pending();"])


def _await_callbacks(wrapper: Wrapper) -> None:
    """C may call a stored callback from any function, which then raises its exception."""
    name, at = wrapper.fresh("in_progress"), wrapper.signature.option.at
    wrapper.ctx.headers["cwrap/python/callbacks/stored_callbacks.h"] = None
    wrapper.body.add(Stage.COMMIT, f"cwrap::CallInProgress {name};", at)
    wrapper.body.add_first(Stage.FINISH if wrapper.signature.loop else Stage.CHECK_RESULT, _raising(name, wrapper), at)


class Callbacks(Plugin):
    keys = (CALLBACK, USERDATA, ON_ERROR)

    def get_type(self, ctype: CType, ctx: Context) -> Kind | None:
        entry = ctx.entry_for(ctype)
        if entry is None or entry.get(CALLBACK) is None:
            return None
        with located_at(entry.where(CALLBACK)):
            return CallbackKind(entry, ctx)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature, body = wrapper.signature, wrapper.body
        callbacks = [each for each in signature.bindings.values() if each.kind.calls_python and each.is_given]
        _check_userdata(option, callbacks, wrapper.ctx)
        ticket = _declare_ticket(wrapper, callbacks) if any(map(is_stored_callback, callbacks)) else ""
        for binding in callbacks:
            kind, at = binding.kind, binding.argument.at
            assert isinstance(kind, CallbackKind)
            if option.get(CONVENTION) in FORTRAN_CONVENTIONS:  # Python sees the same, but Fortran passes it otherwise
                with located_at(at):
                    kind = CallbackKind(kind.entry, wrapper.ctx, option.get(CONVENTION))
            code = kind.declaration(binding, signature.name, ticket)
            body.add(Stage.UNPACK, code, at, provides=(binding.variable,), written=kind.written)
            if not is_stored_callback(binding):
                body.add_first(Stage.INFER, f"callback_{binding.stem}.start();", at)
                body.add(Stage.CHECK_RESULT, _raising(f"callback_{binding.stem}", wrapper), at)
        if wrapper.invocation and wrapper.ctx.target in PYTHON_TARGETS and stores_callbacks(wrapper.ctx):
            _await_callbacks(wrapper)
