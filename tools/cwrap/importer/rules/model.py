"""What a rules file says: module keys for the draft, and answers to the questions that a header leaves open."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.importer.parsing.clang_types import type_key
from cwrap.importer.prototypes import Parameter, PassedType, Prototype
from cwrap.importer.rules.globs import Globs
from cwrap.model.keys import FLAGS
from cwrap.model.location import Location, is_quoted
from cwrap.model.text import names_in

Keys = dict[str, Any]  # a value that came from the rules has its location in `at`
ONE, TEXT = "one", "text"  # the values of `shape` for a pointer that is not an array
_EXPRESSION_KEYS = ("value", "bounds", "trim", "pass", "list")
_NAMING_KEYS = ("shape", "arg", *_EXPRESSION_KEYS)
_VALUE_KEYS = {"handle", "struct"}  # with which a descriptor's type is also that of a Python object
_VARIABLE = re.compile(r"^(?:arg|view|userdata)_")


def names_used(keys: Mapping[str, Any], among: Iterable[str] = _NAMING_KEYS) -> set[str]:
    """The names in the values of these keys that could be arguments. `arg_n` and `view_n` count as `n`."""
    texts = []
    for key in keys.keys() & among:
        value = keys[key]
        if key == "arg" and not value.startswith("CONSTANT"):
            value = value.partition("[")[2]
        if key != "shape" or value not in (ONE, TEXT):
            texts += value if isinstance(value, list) else [value]
    code = re.sub(r"(?:\.|->|\$)\s*\w+", " ", " ".join(map(str, texts)))
    return {_VARIABLE.sub("", name) for name in names_in(code)}


def is_set(keys: Keys, name: str) -> bool:
    """Whether a key is given and is not false. A value from the rules is still text."""
    value = keys.get(name, False)
    return bool(FLAGS.get(value.lower(), True) if isinstance(value, str) else value)


def is_amendment(entry: Any) -> bool:
    """Whether this entry of `types` only adds to the drafted one."""
    return isinstance(entry, Mapping) and entry.keys() <= {"flags", "python_name", "doc", "init", "instance_of"}


def has_keys(entry: Mapping[str, Any]) -> bool:
    """Whether a struct's entry of `types` says more than its members' declarators, which gives it parts."""
    members = entry.get("struct", ())
    return bool(entry.keys() & {"init", "instance_of"}) or any(
        isinstance(member, Mapping) and member.keys() - {"arg", "type", "name"} for member in members
    )


def is_plain_entry(keys: Mapping[str, Any]) -> bool:
    """Whether this entry of `types` could be an array's element. A struct with keys or a varying length cannot."""
    declarators = map(declarator_of, keys.get("struct", ()))
    return not has_keys(keys) and not any(re.search(r"\[[^]]*\b[a-z]", declarator) for declarator in declarators)


def declarator_of(item: Any) -> str:
    """The declarator of an item of `struct`, `parts` or `fields`."""
    if not isinstance(item, Mapping):
        return str(item)
    element, bracket, shape = str(item.get("type", "")).partition("[")
    return str(item.get("arg", f"{element} {item.get('name', '')}{bracket}{shape}"))


def name_in(declarator: str) -> str:
    """The name that a declarator declares."""
    return "".join(re.findall(r"\w+", declarator.partition("[")[0])[-1:])


def member_named_by(item: Any) -> str:
    """The path of the member that an item of `struct` or `fields` fills, such as `v.n`. Empty if it fills none."""
    keys = item if isinstance(item, Mapping) else {}
    if not is_set({"pass": True, **keys}, "pass"):
        return ""
    return "".join(keys["member"].split()) if isinstance(keys.get("member"), str) else name_in(declarator_of(item))


def unsets(value: Any) -> bool:
    """Whether a value is YAML's `~`, by which a rule takes back a key that an earlier rule has set."""
    return value == "~" and not is_quoted(value)


def _overrule(keys: Keys, later: Keys) -> None:
    """Applies a later rule's keys on top of `keys`."""
    keys.update(later)
    for name in [name for name, value in later.items() if unsets(value)]:
        del keys[name]


def type_globs(wanted: Iterable[str]) -> list[str]:
    """The selectors that are globs, such as `XML_*Handler`. A `*` before a letter cannot be a pointer's."""
    return [text for text in wanted if re.search(r"\*\w", text) and " " not in text]


class TypeSelector:
    """Matches types against a rule's `type` or `result`."""

    def __init__(self, wanted: Sequence[str]) -> None:
        self._keys, self._globs = set(map(type_key, wanted)), Globs(type_globs(wanted))

    def match(self, passed: PassedType) -> bool:
        return not self._keys.isdisjoint(passed.synonyms) or self._globs.match(passed.written)


@dataclass(eq=False)
class Rule:
    """One item of `rules`: the keys to set, and four selectors that must all hold. An empty selector always holds."""

    keys: Keys
    function: Sequence[str] = ()
    result: Sequence[str] = ()
    argument: Sequence[str] = ()
    type: Sequence[str] = ()
    at: Location | None = None

    def __post_init__(self) -> None:
        self.function_globs, self.argument_globs = Globs(self.function), Globs(self.argument)
        self.result_types, self.argument_types = TypeSelector(self.result), TypeSelector(self.type)
        self.mentioned = names_used(self.keys)

    @property
    def is_for_arguments(self) -> bool:
        """Whether it sets the keys of arguments, and not of functions."""
        return bool(self.argument or self.type)

    def selects(self, prototype: Prototype) -> bool:
        """Whether the selectors `function` and `result` hold."""
        if self.function and not self.function_globs.match(*prototype.names):
            return False
        return not self.result or self.result_types.match(prototype.result)

    def selected(self, prototype: Prototype) -> list[Parameter]:
        """The parameters for which all the selectors hold."""
        if not self.is_for_arguments or not self.selects(prototype):
            return []
        named = [
            parameter
            for parameter in prototype.parameters
            if not self.argument or self.argument_globs.match(parameter.name)
        ]
        return [parameter for parameter in named if not self.type or self.argument_types.match(parameter.passed)]

    def lacking(self, prototype: Prototype, all_arguments: set[str]) -> set[str]:
        """The names that this rule uses, which are arguments of other functions but not of this one.

        `shape: "[n]"` must not reach a function without an `n`: there it would invent a length that C is never told. A
        rule that names the function exactly is trusted.
        """
        if self.function_globs.has_exactly(*prototype.names):
            return set()
        return (self.mentioned & all_arguments) - {parameter.name for parameter in prototype.parameters}

    def applied_to(self, prototype: Prototype, all_arguments: set[str]) -> list[Parameter]:
        """The parameters that get this rule's keys: the selected ones for which the keys make sense."""
        selected = self.selected(prototype)
        if self.keys.get("shape", ONE) != ONE:
            selected = [own for own in selected if own.passed.has_length or own.passed.descriptor]
        if selected and self.lacking(prototype, all_arguments):
            # A descriptor tells C its lengths, so they need no parameters.
            is_only_in_shape = not names_used(self.keys, _EXPRESSION_KEYS) & self.lacking(prototype, all_arguments)
            return [own for own in selected if is_only_in_shape and (own.passed.descriptor or "as" in self.keys)]
        return selected

    def reaches(self, prototype: Prototype, all_arguments: set[str]) -> bool:
        """Whether the rule changes this function."""
        return bool(self.applied_to(prototype, all_arguments)) if self.is_for_arguments else self.selects(prototype)


class GivenType(NamedTuple):
    """An entry of `types` in the rules."""

    name: str
    keys: Mapping[str, Any]


class Answers(NamedTuple):
    """All that the rules say of one function."""

    function: Keys
    arguments: dict[str, Keys]

    @staticmethod
    def of(prototype: Prototype, rules: Iterable[Rule], all_arguments: set[str]) -> Answers:
        """Merges the rules that reach a function, which are given in the file's order. Later ones win."""
        answers = Answers({}, {parameter.name: {} for parameter in prototype.parameters})
        for rule in rules:
            if not rule.is_for_arguments:
                _overrule(answers.function, rule.keys)
            for parameter in rule.applied_to(prototype, all_arguments):
                keys = answers.arguments[parameter.name]
                if "shape" in rule.keys:
                    keys.pop("arg", None)
                _overrule(keys, rule.keys)
        return answers


@dataclass
class Rules:
    """A whole rules file. Without one, every field is empty."""

    path: Path | None = None
    module: Keys = field(default_factory=dict)  # the module keys that this file itself has, to copy into the draft
    strip: Sequence[str] = ()
    skip: Sequence[str] = ()
    only: Sequence[str] = ()
    defaults: Keys = field(default_factory=dict)  # with those of `extends`
    rules: list[Rule] = field(default_factory=list)
    types: dict[str, GivenType] = field(default_factory=dict)  # by `type_key`; those of `extends` too
    by_hand: dict[str, str] = field(default_factory=dict)  # the Python name of each C function that they declare
    inherited: Keys = field(default_factory=dict)  # every module key, with those of `extends`
    made_by_hand: set[str] = field(default_factory=set)  # the names in the types that `functions` return or output

    def _entries(self, names: Iterable[str]) -> Iterator[GivenType]:
        return (self.types[key] for key in map(type_key, names) if key in self.types) if self.types else iter(())

    def type_among(self, names: Iterable[str]) -> GivenType | None:
        """The entry that fully declares a type with one of these names, if the rules have one.

        A descriptor alone does not count, since Python has no value of it.
        """
        whole = (entry for entry in self._entries(names) if not is_amendment(entry.keys))
        return next((entry for entry in whole if "array" not in entry.keys or entry.keys.keys() & _VALUE_KEYS), None)

    def descriptor_among(self, names: Iterable[str]) -> GivenType | None:
        """The entry that has an `array` for a type with one of these names, if the rules have one."""
        return next((entry for entry in self._entries(names) if "array" in entry.keys), None)

    @cached_property
    def _own_types(self) -> dict[str, Any]:
        return {type_key(name): value for name, value in self.module.get("types", {}).items()}

    def amendments(self, names: Iterable[str]) -> Keys:
        """The keys that the rules add to the drafted entry of a type with one of these names."""
        entries = (self._own_types.get(type_key(given.name), {}) for given in self._entries(names))
        return {key: value for entry in entries for key, value in entry.items()}

    @cached_property
    def _skipped(self) -> Globs:
        return Globs(self.skip)

    @cached_property
    def _chosen(self) -> Globs:
        return Globs(self.only or ["*"])

    def skips(self, *names: str) -> bool:
        return self._skipped.match(*names)

    def wants_function(self, *names: str) -> bool:
        return not self.skips(*names) and self._chosen.match(*names)
