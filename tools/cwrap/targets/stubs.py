"""The .pyi of a module: what is the same on every target."""

from __future__ import annotations

import abc
import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.interface import after_self, parameter_list
from cwrap.lowering.functions import Function
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH
from cwrap.pipeline.plan import Plan
from cwrap.targets import signatures
from cwrap.targets.listing import render
from cwrap.targets.shadowing import without_shadowing
from cwrap.targets.stub_names import StubNames

_DOTTED = re.compile(r"(?<![\w.'\"])([A-Za-z_]\w*(?:\.\w+)*)\.\w+")
_SETTER = re.compile(r"@\w+\.setter")  # which names no module
_HELPER = re.compile("_Array|_Foreign|_GpuArray|_Operand")
_ONLY_FOR_CHECKERS = re.compile(r"typing\.(?:overload|type_check_only|cast)\b")  # they would fail or mislead if run
_MEMBER = re.compile(r"(?m)^(\w+: |def .* -> )([^=\n]+?)(: \.\.\.)?$")  # with its annotation in the middle
_DEFINITION = re.compile(r"(?m)^(?:class +(\w+)|(\w+) *[:=]|(?:from +\S+ +)?import +(\([^)]*|.*))")
_BREADTH = {"bool": 0, "int": 1, "float": 2, "complex": 3}


class Variant(NamedTuple):
    """One `def`: the annotation of each parameter, and of the result."""

    wrapper: WrapperBuilder
    annotations: list[str]
    result: str


def quoted(doc: str) -> str:
    escaped = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in doc.replace("\\", "\\\\"))
    return '"""' + escaped.replace('"', '\\"') + ('\n"""' if "\n" in doc else '"""')


def optional(annotation: str, may_be_none: bool) -> str:
    return f"{annotation} | None" if may_be_none and not annotation.endswith("| None") else annotation


def _breadth(wrapper: WrapperBuilder) -> int:
    """A type checker takes the first overload that fits, so those that take fewer numbers go first."""
    return sum(
        _BREADTH.get(each.binding.type.summary, 0)
        for each in wrapper.signature.parameters
        if each.binding and not each.binding.nullable
    )


def _defined_by_plugins(plan: Plan) -> Iterator[str]:
    for text in plan.out.stub_text:
        for match in _DEFINITION.finditer(text):
            yield from re.findall(r"\w+", match[1] or match[2] or match[3])


class Stubs(abc.ABC):
    helpers = ""  # a template with definitions that the annotations use

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.annotations: set[str] = set()
        self._names = StubNames({*(stub.name for stub in plan.out.classes), *_defined_by_plugins(plan)})

    @abc.abstractmethod
    def variants(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        """The overloads that describe these wrappers."""

    def further_blocks(self) -> list[str]:
        return []

    def render(self) -> str:
        out = self.plan.out
        members: dict[str | None, dict[str, str]] = {}
        for function in self.plan.functions:
            owner = function.owner.name if function.owner else None
            members.setdefault(owner, {})[_name(function)] = self._function(function)
        classes = []
        for stub in out.classes:
            own = members.get(stub.name, {})
            body = [_MEMBER.sub(self._member, line) for line in stub.body]
            kept = [line for line in body if not any(f"def {name}(" in line for name in own)]
            lines = [*kept, *own.values()]
            if stub.doc:
                lines.insert(0, quoted(stub.doc))
            classes.append("\n".join([stub.header, *(indent_python(line) for line in lines or ["..."])]))
            self.annotations.update((stub.header, *(_SETTER.sub("", line) for line in body)))
        extra = out.stub_text + self.further_blocks()
        helpers = self.helpers if any(map(_HELPER.search, self.annotations)) else ""
        local = {stub.name for stub in out.classes} - {"enum", "typing", "numpy", "os"}
        imports = {
            name
            for each in self.annotations | out.stub_annotations
            for name in _DOTTED.findall(each)
            if name not in local
        }
        if helpers:
            imports |= {"array", "builtins", "numpy", "numpy.typing", "typing"}
        doc = self.plan.module.get("doc", "").strip()
        text = str(
            render(
                "stub.pyi.j2",
                source=self.plan.module.at.source.name,
                doc=quoted(doc) if doc else "",
                imports=sorted(imports),
                helpers=helpers,
                needs_stand_ins=any(map(_ONLY_FOR_CHECKERS.search, self.annotations)),
                has_enums=any("typing.cast" in annotation for annotation in self.annotations),
                has_gpu_arrays=any(each.runs_on_gpu for each in out.signatures),
                has_loops=any(each.loop for each in out.signatures),
                blocks=[*classes, *extra],
                functions=members.get(None, {}).values(),
            )
        )
        return without_shadowing(text) if self._may_shadow(imports) else text

    def _member(self, match: re.Match[str]) -> str:
        return f"{match[1]}{self._names.resolved(match[2])}{match[3] or ''}"

    def _may_shadow(self, imports: set[str]) -> bool:
        """A quick test, since parsing a large stub takes long."""
        out = self.plan.out
        lines = (line.removeprefix("@property\ndef ") for stub in out.classes for line in stub.body)
        members = {re.split(r"[ :(]", line)[0] for line in lines}
        members.update(function.name for function in self.plan.functions if not function.is_constructor)
        classes = {stub.name for stub in out.classes}
        outside = {*dir(builtins), *(name.partition(".")[0] for name in imports)}
        return bool(outside & (members | out.exported.keys() | classes) or classes & members)

    def _function(self, function: Function) -> str:
        wrappers = sorted(function.wrappers, key=_breadth) if len(function.wrappers) > 1 else function.wrappers
        if wrappers[0].signature.registered:
            self.annotations.add("typing.Any")
            header = f"def {function.name}(*args: typing.Any, **kwargs: typing.Any) -> typing.Any:"
            headers = [self._decorators(wrappers[0]) + header]
        else:
            headers = list(dict.fromkeys(self._header(function, variant) for variant in self.variants(wrappers)))
        doc = "\n\n".join(signatures.docs(function))
        body = f"\n{indent_python(quoted(doc))}" if doc else " ..."
        if len(headers) == 1:
            return headers[0] + body
        self.annotations.add("typing.overload")
        return "\n".join(f"@typing.overload\n{header}{body}" for header in headers)

    def _header(self, function: Function, variant: Variant) -> str:
        annotations, result = list(map(self._names.resolved, variant.annotations)), self._names.resolved(variant.result)
        self.annotations.update(annotations)
        self.annotations.add(result)
        remaining = iter(annotations)
        shown = parameter_list(variant.wrapper.signature.parameters, lambda each: each.annotated(next(remaining)))
        if function.is_constructor:
            shown.insert(0, "cls")
        elif function.owner:
            shown = after_self("self", shown)
        header = f"def {_name(function)}({', '.join(shown)}) -> {result}:"
        if len(header) > LINE_WIDTH:
            lines = "".join(f"    {each},\n" for each in shown)
            header = f"def {_name(function)}(\n{lines}) -> {result}:"
        return self._decorators(variant.wrapper) + header

    def _decorators(self, wrapper: WrapperBuilder) -> str:
        self.annotations.update(decorator.partition("(")[0] for decorator in wrapper.decorators)
        return "".join(f"@{decorator}\n" for decorator in wrapper.decorators)


def _name(function: Function) -> str:
    return "__new__" if function.is_constructor else function.name


def indent_python(code: str) -> str:
    return "\n".join(f"    {line}" if line else line for line in code.split("\n"))
