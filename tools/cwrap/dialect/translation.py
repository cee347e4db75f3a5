"""The two files that stand in for some C headers: C++ that declares what they do, and C that defines the rest."""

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

_NO_MACROS = {*CPP_KEYWORDS, "inline", "const", "restrict", "static", "volatile", "signed", "noreturn"}
_HARMLESS = (
    *("unused-function", "unused-variable", "unused-const-variable", "unused-parameter", "deprecated-declarations"),
    *("attributes", "incompatible-pointer-types", "pointer-sign"),
)
_IF_THEY_DISAGREE = "define that type in a source file, or keep the member behind a pointer"

Evaluate = Callable[[list[str], list[str]], list[int]]  # gives the values of constant expressions after lines of C


class MacroCall(NamedTuple):
    """A call of a macro, with types that both languages can spell."""

    name: str
    result: str
    parameters: tuple[str, ...]


def _is_defined_here(declaration: Declaration, declarator: Declarator) -> bool:
    if "typedef" in declaration.specifiers:
        return False
    if declaration.has_body or "static" in declaration.specifiers or declarator.name in CPP_KEYWORDS:
        return True  # the last has a symbol that C++ cannot name
    is_declared = declarator.is_function or "extern" in declaration.specifiers
    return declarator.initialiser is not None or not is_declared


def _has_open_length(declarator: Declarator) -> bool:
    """As in `table[] = {...}`, where only the initialiser says how long it is."""
    found = declarations.find_name(declarations.without_attributes(declarator.items))
    if found is None or declarator.initialiser is None:
        return False
    level, position = found
    return level[position + 1 : position + 2] == [Group("[", [])]


class Translation:
    def __init__(self, source: Preprocessed) -> None:
        self.source = source
        items = tokens.nested(source.code)
        self.declarations = list(declarations.parse_all(items))
        self.keywords = keywords_among({*tokens.flat(items), *source.macros.keys() - {"true", "false", "bool"}})
        self._respelling = Respelling(self.keywords, clashing_tags(self.declarations))
        self._lengths: dict[str, int] = {}
        self._in_c = self._last_declarations()

    def _last_declarations(self) -> dict[str, Declaration]:
        """Of what only the C file has. The definition, or else the last declaration, says most of its type."""
        pairs = [(each, declarator) for each in self.declarations for declarator in each.declarators]
        whole = [each for each, declarator in pairs if _is_defined_here(each, declarator)]
        names = {declarator.name for each in whole for declarator in each.declarators}
        pairs.sort(key=lambda pair: pair[0].has_body or pair[1].initialiser is not None)
        return {declarator.name: each for each, declarator in pairs if declarator.name in names}

    def _spelled(self, name: str) -> str:
        return f"{name}_" if name in self.keywords else name

    def _reached(self, names: Iterable[str]) -> set[str]:
        """In C's spelling, and through any macros."""
        waiting = [name[:-1] if name[:-1] in self.keywords and name[-1] == "_" else name for name in names]
        found = set(waiting)
        for name in waiting:
            more = names_in(self.source.macros.get(name, "")) - found
            found |= more
            waiting += more
        return found

    def _as_type(self, declarator: Declarator) -> Declarator:
        """The same declarator, of a typedef for the type of what it names."""
        name, items = declarator.name, copy.deepcopy(declarations.without_attributes(declarator.items))
        found = declarations.find_name(items)
        assert found
        level, position = found
        level[position] = f"cwrap_type_{name}"
        if name in self._lengths:
            level[position + 1] = Group("[", [str(self._lengths[name])])
        return Declarator(items)

    def _lines(self, declaration: Declaration, used: Collection[str]) -> Iterator[str]:
        own = [each for each in declaration.declarators if each.name not in self._in_c and each.name not in BUILT_IN]
        in_c = [each for each in declaration.declarators if self._in_c.get(each.name) is declaration]
        parts = [declaration._replace(declarators=own)] if own or not declaration.declarators else []
        if in_c:
            specifiers = declaration.specifiers
            if not any(is_group(each, "{") for each in specifiers):  # else they may be those of a struct
                specifiers = declarations.without_attributes(specifiers)
            while "_Alignas" in specifiers:
                at = specifiers.index("_Alignas")
                specifiers = specifiers[:at] + specifiers[at + 2 :]
            kept = [each for each in specifiers if each not in (*STORAGE, "__extension__")]
            parts.append(Declaration(["typedef", *kept], list(map(self._as_type, in_c))))
        for part in parts:
            text = tokens.text_of(self._respelling.declaration(part))
            yield from (f"{tokens.text_of(each)};" for each in self._respelling.hoisted)
            self._respelling.hoisted.clear()
            yield text.strip() if text.lstrip().startswith("#") else f"{text};"
        for name in (each.name for each in in_c if each.name in used):
            yield f"extern cwrap_type_{name}* const cwrap_c_{name};"
            spelled = self._spelled(name)  # the namespace tells this variable from one with the user's state
            yield f"namespace cwrap_c {{ static cwrap_type_{name}& {spelled} = *cwrap_c_{name}; }}"
            yield f"using cwrap_c::{spelled};"

    def _macro(self, name: str, rest: str) -> str:
        words = self._respelling.words | {"complex": "_Complex"}
        body = tokens.TOKEN.sub(lambda match: words.get(match[0], match[0]), rest)
        return f"#undef {self._spelled(name)}\n#define {self._spelled(name)}{body}"

    def _exported(self, wrappers: str) -> set[str]:
        """What C++ may name of the C file's."""
        mentioned = names_in(wrappers)
        for declaration in self.declarations:  # as `enum { COUNT = sizeof table }` does
            parts = [declaration.specifiers, *(each.items for each in declaration.declarators)]
            groups = [item for part in parts for item in part if isinstance(item, Group)]
            words = set(tokens.flat(list(groups)))
            mentioned |= words if words & {"sizeof", "typeof", "__typeof__"} else set()
        return self._reached(mentioned) & self._in_c.keys()

    def _measure(self, includes: list[str], evaluate: Evaluate) -> list[str]:
        """Asks C for the length of each table, and for each layout. Gives the assertions of those layouts."""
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
        """The C++ and the C. `includes` are the lines that gave the source, and `wrappers` the C++ that uses it."""
        assertions = self._measure(includes, evaluate)
        used, shimmed = self._exported(wrappers), {each.name for each in calls}
        cpp = ["#pragma GCC system_header", *(f"#include <{name}>" for name in self.source.includes)]
        declared = [line for declaration in self.declarations for line in self._lines(declaration, used)]
        if self._respelling.has_atomic_members:
            cpp.append(ATOMIC_ALIGNMENT)
        cpp += ['extern "C" {', *declared, *assertions]
        c = [f'#pragma GCC diagnostic ignored "-W{name}"' for name in _HARMLESS]
        c += [*(f"#pragma weak {name}" for name in sorted(used) if self._is_only_inline(name)), *includes, ""]
        overloads = []
        for number, call in enumerate(calls):
            names = [f"cwrap_{position}" for position in range(len(call.parameters))]
            parameters = ", ".join(f"{ctype} {name}" for ctype, name in zip(call.parameters, names, strict=True))
            head, arguments = f"{call.result} cwrap_call_{number}({parameters or 'void'})", ", ".join(names)
            c.append(f"{head} {{ {'(void)' if call.result == 'void' else 'return '}({call.name}({arguments})); }}")
            cpp.append(f"{self._in_cpp(head)};")
            own = f"{self._in_cpp(call.result)} {self._spelled(call.name)}({self._in_cpp(parameters)})"
            overloads.append(f"inline {own} {{ return cwrap_call_{number}({arguments}); }}")
        cpp += ["}", *overloads]
        macros = {name: rest for name, rest in self.source.macros.items() if name not in shimmed}
        cpp += [self._macro(*each) for each in macros.items() if each[0] in self.keywords or each[0] not in _NO_MACROS]
        for name in sorted(used):
            c += self._export(name)
        return "\n".join(cpp) + "\n", "\n".join(c) + "\n"

    def _in_cpp(self, text: str) -> str:
        return tokens.text_of(self._respelling.plain(tokens.nested(text)))

    def _is_only_inline(self, name: str) -> bool:
        """C99 leaves the one real copy of such a function to some source file, which there may or may not be."""
        specifiers = self._in_c[name].specifiers
        return "static" not in specifiers and any(re.fullmatch(r"_*inline_*", str(each)) for each in specifiers)

    def _export(self, name: str) -> list[str]:
        lines = [f"#undef {name}", f"__typeof__({name})* const cwrap_c_{name} = &{name};"]
        if self._is_only_inline(name):
            lines.insert(1, f"extern __typeof__({name}) {name};")
        return lines

    def is_function_macro(self, name: str) -> bool:
        """Unless a function has that name too, which C++ then cannot have twice."""
        is_declared = any(each.name == name for declaration in self.declarations for each in declaration.declarators)
        return self.source.macros.get(name, "").startswith("(") and not is_declared
