"""From a header and its rules to a draft."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.importer.drafting.functions import Function
from cwrap.importer.drafting.open_types import OpenTypes
from cwrap.importer.drafting.questions import counted
from cwrap.importer.names import Clash, Names
from cwrap.importer.output.checking import check
from cwrap.importer.output.draft import Draft
from cwrap.importer.parsing import constants
from cwrap.importer.parsing.attributes import read_attributes
from cwrap.importer.parsing.bodies import read_bodies
from cwrap.importer.parsing.clang_types import enumerators, kind_of
from cwrap.importer.parsing.contents import Contents
from cwrap.importer.parsing.functions import read_prototype
from cwrap.importer.parsing.linking import lacking
from cwrap.importer.parsing.parser import Parser
from cwrap.importer.parsing.types import Types
from cwrap.importer.parsing.value_types import Values
from cwrap.importer.prototypes import Prototype
from cwrap.importer.rules.called_headers import headers_for_calls
from cwrap.importer.rules.index import RuleIndex
from cwrap.importer.rules.model import Rules
from cwrap.importer.rules.unused import unused_rules
from cwrap.importer.settings import Settings
from cwrap.model.errors import Error, Fault, suggest_or_list
from cwrap.model.text import CPP_KEYWORDS, names_in


class Document(NamedTuple):
    text: str
    ready: int
    open: int  # functions with questions
    questions: list[list[str]]
    notes: list[str]
    warnings: list[Fault]


def _constant_cursors(contents: Contents, values: Values) -> Iterator[Any]:
    for cursor in contents.own:
        if kind_of(cursor) == "MACRO_DEFINITION":
            yield cursor
        elif kind_of(cursor) == "ENUM_DECL" and not values.names_of(cursor):
            yield from enumerators(cursor)


def _all_names(contents: Contents) -> list[str]:
    members = [member for each in contents.own if kind_of(each) == "ENUM_DECL" for member in enumerators(each)]
    return [each.spelling for each in (*contents.own, *members)]


def _given_names(rules: Rules) -> Iterator[str]:
    yield from rules.by_hand.values()
    yield from rules.inherited.get("exceptions", ())
    yield from (text.partition("=")[0].split()[-1] for text in rules.inherited.get("constants", ()))
    yield from (
        each.keys[key] for each in rules.types.values() for key in ("handle", "python_name") if key in each.keys
    )
    for each in rules.types.values():
        if each.keys.keys() & {"enum", "struct"} and "python_name" not in each.keys:
            yield each.name.split()[-1]


class _Importer:
    def __init__(self, settings: Settings, rules: Rules, stem: str) -> None:
        self.settings, self.rules, self.draft = settings, rules, Draft(settings, rules, stem)
        self.parser = Parser(settings.header, settings.flags, settings.earlier_headers)
        self.contents = Contents(settings.header, self.parser.checked())
        self.cnames = self.contents.public_names()
        preprocessed = self.parser.compiled("-E", "-P") or ""
        self.attributes = read_attributes(preprocessed, self.contents.functions)
        self.names = Names(rules.strip)
        for name in _given_names(rules):
            self.names.reserve(name)
        self.values = Values(self.contents, self.names, rules)

    def leave_out(self, names: Sequence[str], reason: str) -> None:
        if names:
            self.draft.notes.append(f"left out {counted(len(names), 'function')} that {reason}: {', '.join(names)}")

    def note_clashes(self, clashes: Sequence[Clash]) -> None:
        methods = {function.prototype.name for function in self.draft.functions if function.is_method}
        shown = [f"{clash.given} for {clash.wanted}" for clash in clashes if clash.in_c not in methods]
        if shown:
            self.draft.notes.append(f"{counted(len(shown), 'name')} would clash, so Python has {', '.join(shown)}")

    def linked(self, wanted: list[str]) -> list[str]:
        """Without rules, the source beside a header is only a guess at the library."""
        if not self.rules.path or not self.settings.names_library:
            return wanted
        in_code = names_in(" ".join(self.rules.inherited.get("code", ())))
        cursors = {name: self.contents.functions[self.cnames[name]] for name in wanted if name not in in_code}
        symbols = {name: each.mangled_name for name, each in cursors.items() if not each.is_definition()}
        missing = lacking(set(symbols.values()), self.settings.build)
        if missing is None:
            self.draft.notes.append("its sources do not compile on their own, so what they lack is not known")
            return wanted
        absent = [name for name, symbol in symbols.items() if symbol in missing]
        if absent and len(absent) == len(wanted):
            at = next(
                (
                    getattr(each[0], "at", None)
                    for key in ("libraries", "sources", "pkg_config")
                    if (each := self.rules.inherited.get(key))
                ),
                None,
            )
            raise Error(
                f"the library has none of the functions of {self.settings.header.name}", at, "name the one that has"
            )
        self.leave_out(absent, "the library lacks")
        return [name for name in wanted if symbols.get(name) not in missing]

    def prototype(self, name: str, types: Types) -> Prototype:
        cursor, contents = self.contents.functions[self.cnames[name]], self.contents
        attributes = self.attributes.get(cursor.spelling, [])
        return read_prototype(name, cursor, types, attributes, contents.doc(cursor), contents.source(cursor))

    def functions(self, prototypes: list[Prototype], types: OpenTypes, index: RuleIndex) -> list[Function]:
        defaults = self.rules.defaults
        drafted = [Function(each, index.answers(each), defaults, types) for each in prototypes]
        stale = dict.fromkeys(each for each in drafted if each.questions and each.prototype.deprecation is not None)
        self.leave_out([each.prototype.name for each in stale], "the header deprecates and no rule completes")
        return [each for each in drafted if each not in stale]

    def constant_types(self) -> dict[str, str]:
        rules = self.rules
        given = {name for text in rules.inherited.get("constants", ()) for name in names_in(text.partition("=")[0])}
        cursors = _constant_cursors(self.contents, self.values)
        wanted = [each for each in cursors if each.spelling not in given and not rules.skips(each.spelling)]
        return constants.read_constants(self.parser, wanted)

    def choose(self, by_hand: Collection[str]) -> list[str]:
        """The functions to draft. In a clash, one keeps its name before a constant, and that before a type."""
        wanted = [
            name
            for name, cname in self.cnames.items()
            if name not in by_hand and self.rules.wants_function(name, cname)
        ]
        types = self.constant_types()
        callees = [self.cnames[name] for name in wanted]
        hidden = self.parser.hidden_from_cpp([each for each in callees if each not in CPP_KEYWORDS], list(types))
        self.leave_out([name for name in wanted if self.cnames[name] in hidden], "the header hides from C++")
        wanted = self.linked([name for name in wanted if self.cnames[name] not in hidden])
        self.draft.python_names = self.names.claim_all(wanted)
        self.draft.constants = constants.declared(
            {name: each for name, each in types.items() if name not in hidden}, self.names
        )
        return wanted

    def called_headers(self) -> tuple[list[str], list[Fault]]:
        declared = {each.spelling for each in self.contents.everything if self.rules.path}
        declared |= names_in(" ".join(self.rules.inherited.get("code", ())))
        prefixes = {name.partition("_")[0] for name in self.cnames}
        return headers_for_calls(self.rules, self.settings.header, declared, prefixes)

    def unknown_lengths(self) -> Iterator[Fault]:
        unknown = {each: function for function in reversed(self.draft.functions) for each in function.unknown_lengths()}
        for (name, at), function in unknown.items():
            hint = suggest_or_list(name, [each.name for each in function.prototype.parameters])
            yield Fault(f"{function.prototype.name} has no argument '{name}'", at, hint, "warning")

    def run(self, home: Path) -> Document:
        rules, contents, draft, values = self.rules, self.contents, self.draft, self.values
        by_hand = {name for name, cname in self.cnames.items() if name in rules.by_hand or cname in rules.by_hand}
        wanted = self.choose(by_hand)
        for cursor in contents.own:
            if kind_of(cursor) in ("TYPEDEF_DECL", "ENUM_DECL", "STRUCT_DECL") and not rules.skips(cursor.spelling):
                values.declare(cursor)
        types = Types(values, rules)
        prototypes = [self.prototype(name, types) for name in wanted]
        read_bodies([each for each in self.settings.build.sources if each.is_file()], prototypes)

        # A rule for a function that is left out is no mistake. The types of those stay out of the draft.
        apart = Types(Values(contents, Names(), rules), rules)
        every = [*prototypes, *(self.prototype(name, apart) for name in self.cnames if name not in draft.python_names)]
        clashes = list(self.names.clashes)  # later ones are among the names that questions suggest
        open_types = OpenTypes(every, types, self.names, rules)
        draft.all_arguments = {parameter.name for each in every for parameter in each.parameters}
        index = RuleIndex(every, rules.rules, draft.all_arguments)
        draft.functions = self.functions(prototypes, open_types, index)
        self.note_clashes(clashes)
        draft.python_names |= {
            each.prototype.name: self.names.stripped(each.prototype.name) for each in draft.functions if each.is_method
        }
        draft.types, draft.may_be_flags = values.entries | open_types.stated, values.may_be_flags
        self.settings.later_headers, warnings = self.called_headers()
        warnings += [
            *unused_rules(rules, index, every, [*self.cnames, *_all_names(contents)], draft.types),
            *self.unknown_lengths(),
            *check(draft),
        ]
        questions, still_open = draft.questions(), sum(bool(each.questions) for each in draft.functions)
        ready = len(draft.functions) - still_open + len(by_hand)
        return Document(draft.text(home, questions), ready, still_open, questions, draft.notes, warnings)


def import_header(settings: Settings, rules: Rules, output: Path | None) -> Document:
    """Paths in the text are relative to `output`, or without one to the working directory."""
    importer = _Importer(settings, rules, (output or settings.header.path).stem)
    return importer.run((output.parent if output else Path()).resolve())
