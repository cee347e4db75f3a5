"""Runs an import from start to end: from a header and its rules to the text of a draft."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from cwrap.importer.drafting.functions import DraftedFunction
from cwrap.importer.drafting.open_structs import OpenStructs
from cwrap.importer.drafting.open_types import OpenTypes
from cwrap.importer.drafting.questions import counted
from cwrap.importer.drafting.unmade_handles import ask_about_unmade_handles
from cwrap.importer.names import Clash, PythonNames
from cwrap.importer.output.checking import check
from cwrap.importer.output.draft import Draft
from cwrap.importer.output.yaml_text import flow
from cwrap.importer.parsing import constants
from cwrap.importer.parsing.attributes import read_attributes
from cwrap.importer.parsing.bodies import read_bodies
from cwrap.importer.parsing.clang_types import enumerators, kind_of
from cwrap.importer.parsing.contents import HeaderContents
from cwrap.importer.parsing.functions import read_prototype
from cwrap.importer.parsing.linking import lacking
from cwrap.importer.parsing.parser import Parser
from cwrap.importer.parsing.structs import StructReader
from cwrap.importer.parsing.types import TypeClassifier
from cwrap.importer.parsing.value_types import ValueTypes
from cwrap.importer.prototypes import Prototype
from cwrap.importer.rules.called_headers import headers_for_calls
from cwrap.importer.rules.index import RuleIndex
from cwrap.importer.rules.model import Rules
from cwrap.importer.rules.unused import unused_rules
from cwrap.importer.settings import Settings
from cwrap.model.errors import Error, Fault, suggest_or_list
from cwrap.model.text import CPP_KEYWORDS, names_in

_TYPE_KINDS = ("TYPEDEF_DECL", "ENUM_DECL", "STRUCT_DECL")


class ImportResult(NamedTuple):
    """The draft, and what to tell the user about it."""

    text: str
    ready: int  # how many functions are complete
    open: int  # how many still have questions
    questions: list[list[str]]  # the lines of each
    notes: list[str]
    warnings: list[Fault]


def _constant_cursors(contents: HeaderContents, values: ValueTypes) -> Iterator[Any]:
    """The macros, and the members of unnamed enums. Any of them may be a constant."""
    for cursor in contents.own:
        if kind_of(cursor) == "MACRO_DEFINITION":
            yield cursor
        elif kind_of(cursor) == "ENUM_DECL" and not values.names_of(cursor):
            yield from enumerators(cursor)


def _all_names(contents: HeaderContents) -> list[str]:
    """Every name that the header declares, against which `skip`, `only` and `strip` are checked."""
    members = [member for cursor in contents.own if kind_of(cursor) == "ENUM_DECL" for member in enumerators(cursor)]
    return [cursor.spelling for cursor in (*contents.own, *members)]


def _given_names(rules: Rules) -> Iterator[str]:
    """The Python names that the rules have taken, and that nothing drafted may have."""
    yield from rules.by_hand.values()
    yield from rules.inherited.get("exceptions", ())
    yield from (text.partition("=")[0].split()[-1] for text in rules.inherited.get("constants", ()))
    yield from (
        entry.keys[key] for entry in rules.types.values() for key in ("handle", "python_name") if key in entry.keys
    )
    for entry in rules.types.values():
        if entry.keys.keys() & {"enum", "struct"} and "python_name" not in entry.keys:
            yield entry.name.split()[-1]


class _Importer:
    """The state of one import. `run` takes the steps in order."""

    def __init__(self, settings: Settings, rules: Rules, stem: str) -> None:
        self.settings, self.rules, self.draft = settings, rules, Draft(settings, rules, stem)
        self.parser = Parser(settings.header, settings.flags, settings.earlier_headers)
        self.contents = HeaderContents(settings.header, self.parser.checked())
        self.cnames = self.contents.public_names()
        preprocessed = self.parser.compiled("-E", "-P") or ""
        self.attributes = read_attributes(preprocessed, self.contents.functions)
        self.names = PythonNames(rules.strip)
        for name in _given_names(rules):
            self.names.reserve(name)
        self.values = ValueTypes(self.contents, self.names, rules)

    def leave_out(self, names: Sequence[str], reason: str) -> None:
        """Notes in the draft that these functions are missing, and why."""
        if names:
            self.draft.notes.append(f"left out {counted(len(names), 'function')} that {reason}: {', '.join(names)}")

    def note_clashes(self, clashes: Sequence[Clash]) -> None:
        """Notes the names that had to change. A method lives in its class, so its clash does not matter."""
        methods = {function.prototype.name for function in self.draft.functions if function.is_method}
        shown = [f"{clash.given} for {clash.wanted}" for clash in clashes if clash.in_c not in methods]
        if shown:
            self.draft.notes.append(f"{counted(len(shown), 'name')} would clash, so Python has {', '.join(shown)}")

    def note_inits(self, inits: Mapping[str, str]) -> None:
        """Suggests `init` for the structs of numbers. They work without it, so it is no question."""
        for name, function in inits.items():
            entry = self.values.entries.get(name)
            if isinstance(entry, dict) and "init" not in entry:
                answer = f"`{name}: {{init: {function}}}`"
                self.draft.notes.append(f"if {function} sets the defaults, {answer} under `types` calls it first")

    def declare_types_of_members(self) -> None:
        """Drafts the types that the rules give to members and to callbacks, which may come from other headers."""
        entries = [*(entry.keys for entry in self.rules.types.values()), *(rule.keys for rule in self.rules.rules)]
        lists = [keys[key] for keys in entries for key in ("struct", "parts", "fields", "callback") if key in keys]
        used = names_in(flow(lists).replace('"', " "))
        for cursor in self.contents.everything if used else ():
            if kind_of(cursor) in _TYPE_KINDS and cursor.spelling in used and not self.rules.skips(cursor.spelling):
                self.values.declare(cursor)

    def only_linkable(self, wanted: list[str]) -> list[str]:
        """Keeps the functions that the library really has.

        Without rules all are kept, since the source beside a header is then only a guess at the library.
        """
        if not self.rules.path or not self.settings.names_library:
            return wanted
        in_code = names_in(" ".join(self.rules.inherited.get("code", ())))
        cursors = {name: self.contents.functions[self.cnames[name]] for name in wanted if name not in in_code}
        symbols = {name: cursor.mangled_name for name, cursor in cursors.items() if not cursor.is_definition()}
        missing = lacking(set(symbols.values()), self.settings.build)
        if missing is None:
            self.draft.notes.append("its sources do not compile on their own, so what they lack is not known")
            return wanted
        absent = [name for name, symbol in symbols.items() if symbol in missing]
        if absent and len(absent) == len(wanted):
            keys = self.rules.inherited
            libraries = [item for key in ("libraries", "sources", "pkg_config") for item in keys.get(key, ())]
            at = getattr(libraries[0], "at", None) if libraries else None
            raise Error(
                f"the library has none of the functions of {self.settings.header.name}", at, "name the one that has"
            )
        self.leave_out(absent, "the library lacks")
        return [name for name in wanted if symbols.get(name) not in missing]

    def prototype(self, name: str, types: TypeClassifier) -> Prototype:
        cursor, contents = self.contents.functions[self.cnames[name]], self.contents
        attributes = self.attributes.get(cursor.spelling, [])
        return read_prototype(name, cursor, types, attributes, contents.doc(cursor), contents.source(cursor))

    def functions(self, prototypes: list[Prototype], types: OpenTypes, index: RuleIndex) -> list[DraftedFunction]:
        """Drafts each function. One that is deprecated, or that `init` calls, is left out if it has a question."""
        defaults = self.rules.defaults
        drafted = [DraftedFunction(prototype, index.answers(prototype), defaults, types) for prototype in prototypes]
        inits = {entry.keys.get("init") for entry in self.rules.types.values()}
        inits |= {str(rule.keys["init"]) for rule in self.rules.rules if "init" in rule.keys}
        called = [function for function in drafted if function.questions and function.prototype.name in inits]
        self.leave_out([function.prototype.name for function in called], "`init` calls")
        drafted = [function for function in drafted if function not in called]
        deprecated = dict.fromkeys(
            function for function in drafted if function.questions and function.prototype.deprecation is not None
        )
        self.leave_out(
            [function.prototype.name for function in deprecated], "the header deprecates and no rule completes"
        )
        return [function for function in drafted if function not in deprecated]

    def constant_types(self) -> dict[str, str]:
        """Maps each constant to draft to its C type. Those that the rules declare or skip are left out."""
        rules = self.rules
        given = {name for text in rules.inherited.get("constants", ()) for name in names_in(text.partition("=")[0])}
        cursors = _constant_cursors(self.contents, self.values)
        wanted = [cursor for cursor in cursors if cursor.spelling not in given and not rules.skips(cursor.spelling)]
        return constants.read_constants(self.parser, wanted)

    def choose_functions(self, by_hand: Collection[str]) -> list[str]:
        """Chooses the functions and the constants to draft, and names them. Returns the functions.

        Names are claimed in order, so in a clash a function keeps its name before a constant, and a constant before a
        type.
        """
        wanted = [
            name
            for name, cname in self.cnames.items()
            if name not in by_hand and self.rules.wants_function(name, cname)
        ]
        types = self.constant_types()
        callees = [self.cnames[name] for name in wanted]
        hidden = self.parser.hidden_from_cpp([callee for callee in callees if callee not in CPP_KEYWORDS], list(types))
        self.leave_out([name for name in wanted if self.cnames[name] in hidden], "the header hides from C++")
        wanted = self.only_linkable([name for name in wanted if self.cnames[name] not in hidden])
        self.draft.python_names = self.names.claim_all(wanted)
        self.draft.constants = constants.declared(
            {name: ctype for name, ctype in types.items() if name not in hidden}, self.names
        )
        return wanted

    def called_headers(self) -> tuple[list[str], list[Fault]]:
        """The further headers that the rules' C++ needs, and a warning for each call that no header declares."""
        declared = {cursor.spelling for cursor in self.contents.everything if self.rules.path}
        declared |= names_in(" ".join(self.rules.inherited.get("code", ())))
        prefixes = {name.partition("_")[0] for name in self.cnames}
        return headers_for_calls(self.rules, self.settings.header, declared, prefixes)

    def unknown_lengths(self) -> Iterator[Fault]:
        """Warns of each name in a rule's shape that is no argument, and so is probably misspelled."""
        unknown = {
            length: function for function in reversed(self.draft.functions) for length in function.unknown_lengths()
        }
        for (name, at), function in unknown.items():
            hint = suggest_or_list(name, [parameter.name for parameter in function.prototype.parameters])
            yield Fault(f"{function.prototype.name} has no argument '{name}'", at, hint, "warning")

    def run(self, home: Path) -> ImportResult:
        rules, contents, draft, values = self.rules, self.contents, self.draft, self.values
        by_hand = {name for name, cname in self.cnames.items() if name in rules.by_hand or cname in rules.by_hand}
        wanted = self.choose_functions(by_hand)
        for cursor in contents.own:
            if kind_of(cursor) in _TYPE_KINDS and not rules.skips(cursor.spelling):
                values.declare(cursor)
        types = TypeClassifier(values, rules)
        prototypes = [self.prototype(name, types) for name in wanted]
        self.declare_types_of_members()
        read_bodies([source for source in self.settings.build.sources if source.is_file()], prototypes)

        # A rule may select a function that is left out, so those are read too. They get a classifier of their own,
        # which keeps their types out of the draft.
        other_values = ValueTypes(contents, PythonNames(), rules)
        other_types = TypeClassifier(other_values, rules)
        all_prototypes = [
            *prototypes,
            *(self.prototype(name, other_types) for name in self.cnames if name not in draft.python_names),
        ]
        clashes = list(self.names.clashes)  # later ones are among the names that questions suggest
        structs = OpenStructs(all_prototypes, StructReader(contents, other_values, other_types), rules)
        open_types = OpenTypes(all_prototypes, types, structs, self.names, rules)
        draft.all_arguments = {parameter.name for prototype in all_prototypes for parameter in prototype.parameters}
        index = RuleIndex(all_prototypes, rules.rules, draft.all_arguments)
        draft.functions = self.functions(prototypes, open_types, index)
        ask_about_unmade_handles(draft.functions, all_prototypes, open_types)
        self.note_inits(structs.inits)
        self.note_clashes(clashes)
        for file in sorted(contents.not_utf8):
            draft.notes.append(f"{file!a} is not UTF-8, so some characters of its comments are lost: save it as UTF-8")
        draft.python_names |= {
            function.prototype.name: self.names.stripped(function.prototype.name)
            for function in draft.functions
            if function.is_method
        }
        draft.types, draft.may_be_flags = values.entries | open_types.stated, values.may_be_flags
        self.settings.later_headers, warnings = self.called_headers()
        warnings += [
            *unused_rules(rules, index, all_prototypes, [*self.cnames, *_all_names(contents)], draft.types),
            *self.unknown_lengths(),
            *check(draft),
        ]
        questions, still_open = draft.questions(), sum(bool(function.questions) for function in draft.functions)
        ready = len(draft.functions) - still_open + len(by_hand)
        return ImportResult(draft.text(home, questions), ready, still_open, questions, draft.notes, warnings)


def import_header(settings: Settings, rules: Rules, output: Path | None) -> ImportResult:
    """Drafts the declarations. Their paths are relative to `output`, or else to the working directory."""
    importer = _Importer(settings, rules, (output or settings.header.path).stem)
    return importer.run((output.parent if output else Path()).resolve())
