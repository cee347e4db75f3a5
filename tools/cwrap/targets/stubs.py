"""Writes a module's .pyi stub. A target subclasses `Stubs` to say how each function is annotated.

This file does the rest: it lays out the classes and the overloads, and finds the imports by searching the annotations,
so that `numpy.typing.NDArray[...]` brings `import numpy.typing`. Sphinx runs a stub, so it must also work as Python.
"""

from __future__ import annotations

import abc
import builtins
import re
from collections.abc import Iterator
from typing import NamedTuple

from cwrap.analysis.interface import after_self, parameter_list
from cwrap.lowering.functions import Function
from cwrap.lowering.module_builder import ClassStub
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.text import LINE_WIDTH
from cwrap.pipeline.plan import Plan
from cwrap.targets import signatures
from cwrap.targets.listing import render
from cwrap.targets.shadowing import without_shadowing
from cwrap.targets.stub_names import StubNames

# The `numpy.typing` of `numpy.typing.NDArray`.
_MODULE_NAME = re.compile(r"(?<![\w.'\"])([A-Za-z_]\w*(?:\.\w+)*)\.\w+")
_SETTER = re.compile(r"@\w+\.setter")  # it has a dot, but names no module
_HELPER = re.compile("_Array|_Foreign|_GpuArray|_Operand")  # the aliases that `Stubs.helpers` defines
_ONLY_FOR_CHECKERS = re.compile(r"typing\.(?:overload|type_check_only|cast)\b")  # they would fail or mislead if run
_MEMBER = re.compile(r"(?m)^(\w+: |def .* -> )([^=\n]+?)(: \.\.\.)?$")  # with its annotation in the middle
# A class, an assignment or an import, with the names that it defines.
_DEFINITION = re.compile(r"(?m)^(?:class +(\w+)|(\w+) *[:=]|(?:from +\S+ +)?import +(\([^)]*|.*))")
_BREADTH = {"bool": 0, "int": 1, "float": 2, "complex": 3}


class Variant(NamedTuple):
    """One `def`: the annotation of each parameter, and of the result."""

    wrapper: WrapperBuilder
    annotations: list[str]
    result: str


def quoted(doc: str) -> str:
    """`doc` as a triple-quoted literal."""
    escaped = "".join(
        character if character.isprintable() or character == "\n" else ascii(character)[1:-1]
        for character in doc.replace("\\", "\\\\")
    )
    closing = '\n"""' if "\n" in doc else '"""'
    return '"""' + escaped.replace('"', '\\"') + closing


def optional(annotation: str, may_be_none: bool) -> str:
    has_none = annotation.endswith("| None") or annotation == "object"
    return f"{annotation} | None" if may_be_none and not has_none else annotation


def _breadth(wrapper: WrapperBuilder) -> int:
    """A sort key for overloads. A type checker takes the first that fits, so `int` must come before `float`."""
    return sum(
        _BREADTH.get(parameter.binding.type.summary, 0)
        for parameter in wrapper.signature.parameters
        if parameter.binding and not parameter.binding.nullable
    )


def _defined_by_plugins(plan: Plan) -> Iterator[str]:
    """The names that plugins define in their own text for the stub."""
    for text in plan.out.stub_text:
        for match in _DEFINITION.finditer(text):
            yield from re.findall(r"\w+", match[1] or match[2] or match[3])


class Stubs(abc.ABC):
    """Writes the stub of one plan."""

    helpers = ""  # a template with definitions that the annotations use

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.annotations: set[str] = set()  # all that have been written so far, which decide the imports
        self._names = StubNames({*(stub.name for stub in plan.out.classes), *_defined_by_plugins(plan)})

    @abc.abstractmethod
    def variants(self, wrappers: list[WrapperBuilder]) -> Iterator[Variant]:
        """The overloads that describe these wrappers."""

    def further_blocks(self) -> list[str]:
        """The target's own definitions, which follow the classes."""
        return []

    def render(self) -> str:
        out = self.plan.out
        definitions: dict[str | None, dict[str, str]] = {}  # by class, or None for the module, and then by name
        for function in self.plan.functions:
            owner = function.owner.name if function.owner else None
            definitions.setdefault(owner, {})[_name(function)] = self._function(function)
        classes = [self._class(stub, definitions.get(stub.name, {})) for stub in out.classes]
        blocks = [*classes, *out.stub_text, *self.further_blocks()]

        # `self.annotations` is complete only now.
        helpers = self.helpers if any(map(_HELPER.search, self.annotations)) else ""
        imports = self._imports()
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
                has_gpu_arrays=any(signature.runs_on_gpu for signature in out.signatures),
                has_loops=any(signature.loop for signature in out.signatures),
                blocks=blocks,
                functions=definitions.get(None, {}).values(),
            )
        )
        return without_shadowing(text) if self._may_shadow(imports) else text

    def _class(self, stub: ClassStub, methods: dict[str, str]) -> str:
        """A declared method takes the place of the class's standard one of that name."""
        body = [_MEMBER.sub(self._member, line) for line in stub.body]
        self.annotations.update((stub.header, *(_SETTER.sub("", line) for line in body)))
        lines = [quoted(stub.doc)] if stub.doc else []
        lines += [line for line in body if not any(f"def {name}(" in line for name in methods)]
        lines += methods.values()
        return "\n".join([stub.header, *map(indent_python, lines or ["..."])])

    def _imports(self) -> set[str]:
        """The modules that the annotations name. In `Mode.FAST`, the first part is a class of the stub's own."""
        out = self.plan.out
        annotations = self.annotations | out.stub_annotations
        named = {name for annotation in annotations for name in _MODULE_NAME.findall(annotation)}
        own_classes = {stub.name for stub in out.classes} - {"enum", "typing", "numpy", "os"}
        return named - own_classes

    def _member(self, match: re.Match[str]) -> str:
        return f"{match[1]}{self._names.resolved(match[2])}{match[3] or ''}"

    def _may_shadow(self, imports: set[str]) -> bool:
        """Whether a name of the module's may hide another. This is a quick test, since parsing a large stub is slow."""
        out = self.plan.out
        lines = (line.removeprefix("@property\ndef ") for stub in out.classes for line in stub.body)
        members = {re.split(r"[ :(]", line)[0] for line in lines}
        members.update(function.name for function in self.plan.functions if not function.is_constructor)
        classes = {stub.name for stub in out.classes}
        outside = {*dir(builtins), *(name.partition(".")[0] for name in imports)}
        return bool(outside & (members | out.exported.keys() | classes) or classes & members)

    def _function(self, function: Function) -> str:
        """The `def` of a function, or one `def` for each distinct overload."""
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
        """One `def` with its decorators, up to the colon."""
        annotations = [self._names.resolved(annotation) for annotation in variant.annotations]
        result = self._names.resolved(variant.result)
        self.annotations.update(annotations)
        self.annotations.add(result)
        parameters = variant.wrapper.signature.parameters
        annotation_of = dict(zip(parameters, annotations, strict=True))
        shown = parameter_list(parameters, lambda parameter: parameter.annotated(annotation_of[parameter]))
        if function.is_constructor:
            shown.insert(0, "cls")
        elif function.owner:
            shown = after_self("self", shown)
        header = f"def {_name(function)}({', '.join(shown)}) -> {result}:"
        if len(header) > LINE_WIDTH:
            lines = "".join(f"    {item},\n" for item in shown)
            header = f"def {_name(function)}(\n{lines}) -> {result}:"
        return self._decorators(variant.wrapper) + header

    def _decorators(self, wrapper: WrapperBuilder) -> str:
        self.annotations.update(decorator.partition("(")[0] for decorator in wrapper.decorators)
        return "".join(f"@{decorator}\n" for decorator in wrapper.decorators)


def _name(function: Function) -> str:
    return "__new__" if function.is_constructor else function.name


def indent_python(code: str) -> str:
    return "\n".join(f"    {line}" if line else line for line in code.split("\n"))
