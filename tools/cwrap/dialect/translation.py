"""Writes the two files that stand in for headers which only C accepts.

The C++ file declares all that the headers declare. What they define, such as an inline function or a table, is compiled
in the C file, and C++ reaches it through a pointer named `cwrap_c_<name>`.
"""

from __future__ import annotations

import copy
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from cwrap.dialect import declarations, layouts, tokens
from cwrap.dialect.declarations import STORAGE, Declaration, Declarator
from cwrap.dialect.preprocessed import Preprocessed
from cwrap.dialect.respelling import ATOMIC_ALIGNMENT, BUILT_IN, Respelling, clashing_tags, keywords_among
from cwrap.dialect.tokens import Group, is_group
from cwrap.model.text import CPP_KEYWORDS, names_in

_NEVER_REDEFINED = {*CPP_KEYWORDS, "inline", "const", "restrict", "static", "volatile", "signed", "noreturn"}
_HARMLESS_WARNINGS = (
    *("unused-function", "unused-variable", "unused-const-variable", "unused-parameter", "deprecated-declarations"),
    *("attributes", "incompatible-pointer-types", "pointer-sign"),
)
_IF_THEY_DISAGREE = "define that type in a source file, or keep the member behind a pointer"

Evaluate = Callable[[list[str], list[str]], list[int]]  # gives the values of constant expressions after lines of C


class MacroCall(NamedTuple):
    """A wrapper's call of a macro, which moves to the C file. Both languages can spell its types."""

    name: str
    result: str
    parameters: tuple[str, ...]


def _is_defined_here(declaration: Declaration, declarator: Declarator) -> bool:
    """Whether the header defines this name, so that only the C file can have it."""
    if "typedef" in declaration.specifiers:
        return False
    if declaration.has_body or "static" in declaration.specifiers or declarator.name in CPP_KEYWORDS:
        return True  # C++ cannot name the symbol of a function that is called `new`, say
    is_declared = declarator.is_function or "extern" in declaration.specifiers
    return declarator.initialiser is not None or not is_declared


def _has_open_length(declarator: Declarator) -> bool:
    """Whether only the initialiser says how long an array is, as in `table[] = {...}`."""
    found = declarations.find_name(declarations.without_attributes(declarator.items))
    if found is None or declarator.initialiser is None:
        return False
    level, position = found
    return level[position + 1 : position + 2] == [Group("[", [])]


class Translation:
    """The translation of one module's C headers. `files` gives the result."""

    def __init__(self, source: Preprocessed) -> None:
        self.source = source
        items = tokens.nested(source.code)
        self.declarations = list(declarations.parse_all(items))
        self.keywords = keywords_among({*tokens.flat(items), *source.macros.keys() - {"true", "false", "bool"}})
        self._respelling = Respelling(self.keywords, clashing_tags(self.declarations))
        self._lengths: dict[str, int] = {}  # of the arrays that are declared with `[]`
        self._defined_in_c = self._last_declarations()

    def _last_declarations(self) -> dict[str, Declaration]:
        """Maps each name that only the C file has to the declaration that says most about its type.

        That is its definition, or else its last declaration.
        """
        pairs = [
            (declaration, declarator) for declaration in self.declarations for declarator in declaration.declarators
        ]
        whole = [declaration for declaration, declarator in pairs if _is_defined_here(declaration, declarator)]
        names = {declarator.name for declaration in whole for declarator in declaration.declarators}
        pairs.sort(key=lambda pair: pair[0].has_body or pair[1].initialiser is not None)
        return {declarator.name: declaration for declaration, declarator in pairs if declarator.name in names}

    def _spelled(self, name: str) -> str:
        """The name as C++ has it: a keyword gains an underscore."""
        return f"{name}_" if name in self.keywords else name

    def _reached(self, names: Iterable[str]) -> set[str]:
        """These names in C's spelling, with all that they expand to if they are macros."""
        waiting = [name[:-1] if name[:-1] in self.keywords and name[-1] == "_" else name for name in names]
        found = set(waiting)
        for name in waiting:
            more = names_in(self.source.macros.get(name, "")) - found
            found |= more
            waiting += more
        return found

    def _as_type(self, declarator: Declarator) -> Declarator:
        """Turns a declarator into that of the typedef `cwrap_type_<name>`, which has the same type."""
        name, items = declarator.name, copy.deepcopy(declarations.without_attributes(declarator.items))
        found = declarations.find_name(items)
        assert found
        level, position = found
        level[position] = f"cwrap_type_{name}"
        if name in self._lengths:
            level[position + 1] = Group("[", [str(self._lengths[name])])
        return Declarator(items)

    def _lines(self, declaration: Declaration, used: Collection[str]) -> Iterator[str]:
        """The C++ for one declaration. Of the names that only the C file has, those in `used` get a reference."""
        own = [
            declarator
            for declarator in declaration.declarators
            if declarator.name not in self._defined_in_c and declarator.name not in BUILT_IN
        ]
        in_c = [
            declarator
            for declarator in declaration.declarators
            if self._defined_in_c.get(declarator.name) is declaration
        ]
        parts = [declaration._replace(declarators=own)] if own or not declaration.declarators else []
        if in_c:
            specifiers = declaration.specifiers
            if not any(is_group(specifier, "{") for specifier in specifiers):  # else they may be those of a struct
                specifiers = declarations.without_attributes(specifiers)
            while "_Alignas" in specifiers:
                at = specifiers.index("_Alignas")
                specifiers = specifiers[:at] + specifiers[at + 2 :]
            kept = [specifier for specifier in specifiers if specifier not in (*STORAGE, "__extension__")]
            parts.append(Declaration(["typedef", *kept], list(map(self._as_type, in_c))))
        for part in parts:
            text = tokens.text_of(self._respelling.declaration(part))
            yield from (f"{tokens.text_of(definition)};" for definition in self._respelling.hoisted)
            self._respelling.hoisted.clear()
            yield text.strip() if text.lstrip().startswith("#") else f"{text};"
        for name in (declarator.name for declarator in in_c if declarator.name in used):
            yield f"extern cwrap_type_{name}* const cwrap_c_{name};"
            spelled = self._spelled(name)  # the namespace tells this variable from one with the user's state
            yield f"namespace cwrap_c {{ static cwrap_type_{name}& {spelled} = *cwrap_c_{name}; }}"
            yield f"using cwrap_c::{spelled};"

    def _macro(self, name: str, rest: str) -> str:
        """Defines a macro of the header again, with its body respelled."""
        words = self._respelling.words | {"complex": "_Complex"}
        body = tokens.TOKEN.sub(lambda match: words.get(match[0], match[0]), rest)
        return f"#undef {self._spelled(name)}\n#define {self._spelled(name)}{body}"

    def _exported(self, wrappers: str) -> set[str]:
        """The names of the C file that the C++ may use, and that therefore need a pointer."""
        mentioned = names_in(wrappers)
        for declaration in self.declarations:  # as `enum { COUNT = sizeof table }` does
            parts = [declaration.specifiers, *(declarator.items for declarator in declaration.declarators)]
            groups = [item for part in parts for item in part if isinstance(item, Group)]
            words = set(tokens.flat(list(groups)))
            mentioned |= words if words & {"sizeof", "typeof", "__typeof__"} else set()
        return self._reached(mentioned) & self._defined_in_c.keys()

    def _measure(self, includes: list[str], evaluate: Evaluate) -> list[str]:
        """Asks the C compiler for the length of each table and for each layout. Returns C++ that asserts those."""
        declarators = (declarator for declaration in self.declarations for declarator in declaration.declarators)
        tables = [declarator.name for declarator in declarators if _has_open_length(declarator)]
        measures = list(layouts.measures(self.declarations))
        lines = [*includes, *(f"#undef {name}" for name in self.source.macros)]  # one may have a member's name
        questions = [f"sizeof {name} / sizeof *{name}" for name in tables]
        values = evaluate(lines, [*questions, *(tokens.text_of(measure.expression) for measure in measures)])
        self._lengths = dict(zip(tables, values, strict=False))
        return [
            f"static_assert({tokens.text_of(self._respelling.plain(measure.expression))} == {value}, "
            f'"C and C++ disagree on {measure.what}: {_IF_THEY_DISAGREE}");'
            for measure, value in zip(measures, values[len(tables) :], strict=True)
        ]

    def files(self, includes: list[str], wrappers: str, calls: list[MacroCall], evaluate: Evaluate) -> tuple[str, str]:
        """Returns the text of the C++ file and of the C file.

        `includes` are the lines that were preprocessed, and `wrappers` is the C++ that will use the translation.
        """
        assertions = self._measure(includes, evaluate)
        used, called_from_c = self._exported(wrappers), {call.name for call in calls}
        cpp = ["#pragma GCC system_header", *(f"#include <{name}>" for name in self.source.includes)]
        declared = [line for declaration in self.declarations for line in self._lines(declaration, used)]
        if self._respelling.has_atomic_members:
            cpp.append(ATOMIC_ALIGNMENT)
        cpp += ['extern "C" {', *declared, *assertions]
        c = [f'#pragma GCC diagnostic ignored "-W{name}"' for name in _HARMLESS_WARNINGS]
        c += [*(f"#pragma weak {name}" for name in sorted(used) if self._is_only_inline(name)), *includes, ""]
        overloads = []
        for number, call in enumerate(calls):
            definition, prototype, overload = self._macro_call(call, f"cwrap_call_{number}")
            c.append(definition)
            cpp.append(prototype)
            overloads.append(overload)
        cpp += ["}", *overloads]
        macros = {name: rest for name, rest in self.source.macros.items() if name not in called_from_c}
        for name, rest in macros.items():
            if name in self.keywords or name not in _NEVER_REDEFINED:
                cpp.append(self._macro(name, rest))
        for name in sorted(used):
            c += self._export(name)
        return "\n".join(cpp) + "\n", "\n".join(c) + "\n"

    def _macro_call(self, call: MacroCall, function: str) -> tuple[str, str, str]:
        """Returns a C function that calls the macro, its prototype for C++, and an overload under the macro's name."""
        names = [f"cwrap_{position}" for position in range(len(call.parameters))]
        parameters = ", ".join(f"{ctype} {name}" for ctype, name in zip(call.parameters, names, strict=True))
        head, arguments = f"{call.result} {function}({parameters or 'void'})", ", ".join(names)
        definition = f"{head} {{ {'(void)' if call.result == 'void' else 'return '}({call.name}({arguments})); }}"
        overload = f"{self._in_cpp(call.result)} {self._spelled(call.name)}({self._in_cpp(parameters)})"
        return definition, f"{self._in_cpp(head)};", f"inline {overload} {{ return {function}({arguments}); }}"

    def _in_cpp(self, text: str) -> str:
        """Respells a type or a prototype that is given as text."""
        return tokens.text_of(self._respelling.plain(tokens.nested(text)))

    def _is_only_inline(self, name: str) -> bool:
        """Whether it is `inline` but not `static`. C99 leaves its one real copy to a source, which may not exist."""
        specifiers = self._defined_in_c[name].specifiers
        return "static" not in specifiers and any(
            re.fullmatch(r"_*inline_*", str(specifier)) for specifier in specifiers
        )

    def _export(self, name: str) -> list[str]:
        """The C that defines the pointer through which C++ reaches a name."""
        lines = [f"#undef {name}", f"__typeof__({name})* const cwrap_c_{name} = &{name};"]
        if self._is_only_inline(name):
            lines.insert(1, f"extern __typeof__({name}) {name};")
        return lines

    def is_function_macro(self, name: str) -> bool:
        """Whether it is a macro with parameters, and no function has its name. C++ could not have both."""
        is_declared = any(
            declarator.name == name for declaration in self.declarations for declarator in declaration.declarators
        )
        return self.source.macros.get(name, "").startswith("(") and not is_declared
