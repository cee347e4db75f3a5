"""Rewrites a C declaration so that C++ accepts it, with the same layout and the same calling convention.

void f(int new, double a[restrict new][3]);   becomes   void f(int new_, double a[]);
"""

from __future__ import annotations

import itertools
from collections.abc import Collection

from cwrap.dialect import declarations
from cwrap.dialect.declarations import ATTRIBUTES, TAGS, Declaration, Declarator, is_nested_declarator
from cwrap.dialect.tokens import Group, Item, flat, is_group, is_name, joined, split
from cwrap.model.text import CPP_KEYWORDS

WORDS = {
    "restrict": "__restrict",
    "_Bool": "bool",
    "_Alignof": "alignof",
    "_Alignas": "alignas",
    "typeof": "__typeof__",
}
WORDS |= {"_Thread_local": "__thread"} | dict.fromkeys(("register", "auto", "_Noreturn", "_Atomic"), "")
BUILT_IN = {"wchar_t", "char16_t", "char32_t"}  # typedefs in C, and the same types in C++
# C aligns an `_Atomic` type to its size, if one instruction can move that much. Without the keyword, C++ must be told.
ATOMIC_ALIGNMENT = """template <class T>
constexpr decltype(sizeof 0) cwrap_atomic_alignment =
    sizeof(T) <= 16 && !(sizeof(T) & (sizeof(T) - 1)) && sizeof(T) > alignof(T) ? sizeof(T) : alignof(T);"""


class Respelling:
    """Respells the declarations of one translation, in their order.

    `keywords` are the keywords of C++ that the header uses as names. Each gains an underscore.
    """

    def __init__(self, keywords: Collection[str], clashing_tags: Collection[str]) -> None:
        self.words = WORDS | {word: f"{word}_" for word in keywords}
        self.clashing_tags = clashing_tags  # a typedef of another type has each of these names
        self.hoisted: list[list[Item]] = []  # definitions that C gives file scope, to go before the declaration
        self.has_atomic_members = False
        self._atomic_types: set[str] = set()  # the typedefs whose `_Atomic` has been dropped
        self._unnamed = 0  # counts the names that we have made up

    def plain(self, items: list[Item]) -> list[Item]:
        """Replaces words one by one. That is enough for an expression, or for a type without a body."""
        result: list[Item] = []
        for position, item in enumerate(items):
            before = items[position - 1] if position else None
            if isinstance(item, Group):
                inside = self.plain(item.items)
                result += inside if before == "_Atomic" else [Group(item.opener, inside)]
            elif before in TAGS and item in self.clashing_tags:
                result.append(f"{item}_tag")
            elif word := self.words.get(item, item):
                result.append(word)
        return result

    def declaration(self, declaration: Declaration, within: str = "") -> list[Item]:
        """Respells a declaration, leaving out its initialisers and its semicolon.

        `within` is "struct" for a member, "call" for a parameter, and empty at file scope.
        """
        declarators = [self._declarator(declarator.items, within) for declarator in declaration.declarators]
        is_unnamed_member = within == "struct" and not declarators
        specifiers = self._specifiers(
            declaration.specifiers, is_inner=bool(within), is_unnamed_member=is_unnamed_member
        )
        if self._is_atomic(declaration):
            if within == "struct":
                return self._atomic_member(specifiers, declarators)
            if "typedef" in specifiers:
                self._atomic_types.update(
                    declarator.name for declarator in declaration.declarators if _is_bare(declarator)
                )
        return [*specifiers, *joined(declarators, ",")]

    def _is_atomic(self, declaration: Declaration) -> bool:
        """Whether it declares atomic objects, and not pointers to them."""
        words = {item for item in declaration.specifiers if isinstance(item, str)}
        is_atomic = "_Atomic" in words or not words.isdisjoint(self._atomic_types)
        return is_atomic and any("*" not in flat(declarator.items) for declarator in declaration.declarators)

    def _atomic_member(self, specifiers: list[Item], declarators: list[list[Item]]) -> list[Item]:
        """Declares an `_Atomic` member as a plain one, with the alignment that C gives it."""
        own_alignment: list[Item] = []
        while specifiers[0] == "alignas":
            own_alignment, specifiers = [*own_alignment, *specifiers[:2]], specifiers[2:]
        self.has_atomic_members = True
        self._unnamed += 1
        plain = f"cwrap_plain_{self._unnamed}"
        self.hoisted.append(["typedef", *specifiers, plain])
        alignment: list[Item] = ["alignas", Group("(", [f"cwrap_atomic_alignment<{plain}>"])]
        members = [[*own_alignment, *([] if "*" in flat(items) else alignment), plain, *items] for items in declarators]
        return joined(members, ";")

    def _specifiers(self, items: list[Item], is_inner: bool, is_unnamed_member: bool) -> list[Item]:
        if "_Alignas" in items[1:]:  # C++ takes it only at the start
            at = items.index("_Alignas", 1)
            return [*self.plain(items[at : at + 2]), *self._specifiers(items[:at] + items[at + 2 :], is_inner, False)]
        start = next((position for position, item in enumerate(items) if item in TAGS), None)
        if start is None:
            return self.plain(items)
        end = declarations.end_of_tag(items, start)
        return [
            *self.plain(items[:start]),
            *self._tagged(items[start:end], is_inner, is_unnamed_member),
            *self.plain(items[end:]),
        ]

    def _tagged(self, items: list[Item], is_inner: bool, is_unnamed_member: bool) -> list[Item]:
        """Respells `struct name {...}`, a union or an enum.

        C gives a nested definition file scope, where C++ would call it `outer::name`. So it is moved to `hoisted`.
        """
        at = next((position for position, item in enumerate(items) if is_group(item, "{")), None)
        if at is None or not isinstance(body := items[at], Group):
            return self.plain(items)
        keyword, has_name = items[0], at > 1 and is_name(items[at - 1])
        head = self.plain(items[: at - 1] if has_name else items[:at])
        if has_name:  # `plain` renames a clashing tag only right after its keyword, and attributes may come between
            head += self.plain([keyword, items[at - 1]])[1:]
        if is_inner and keyword == "enum" and not has_name:
            self._unnamed += 1
            head.append(f"cwrap_enum_{self._unnamed}")
        inside = self.plain(body.items) if keyword == "enum" else self._members(body.items)
        definition = [*head, Group("{", inside), *self.plain(items[at + 1 :])]
        if not is_inner or not (has_name or keyword == "enum"):
            return definition
        self.hoisted.append(definition)
        return [] if is_unnamed_member else [keyword, head[-1]]

    def _members(self, items: list[Item]) -> list[Item]:
        """Respells the body of a struct or a union."""
        members = list(declarations.parse_all(items))
        names = {declarator.name for member in members for declarator in member.declarators}
        result: list[Item] = []
        for member in members:
            specifiers = list(member.specifiers)
            for position, item in enumerate(specifiers):  # a member hides a type of its name
                if isinstance(item, str) and item in names and not any(specifier in TAGS for specifier in specifiers):
                    specifiers[position] = f"::{self.words.get(item, item)}"
            spelled = self.declaration(member._replace(specifiers=specifiers), "struct")
            is_pragma = len(spelled) == 1 and str(spelled[0]).startswith("#")
            result += [*spelled, *([] if is_pragma or not spelled else [";"])]
        return result if members else ["char", "cwrap_empty", Group("[", ["0"]), ";"]  # C gives it no size

    def _parameters(self, group: Group) -> Group:
        parameters = [self.declaration(declarations.parse(parameter), "call") for parameter in split(group.items, ",")]
        return Group("(", joined(parameters, ","))

    def _declarator(self, items: list[Item], within: str) -> list[Item]:
        """Respells a declarator. An array parameter becomes a pointer to its first number, whatever its lengths."""
        result: list[Item] = []
        is_pointer = False
        for position, item in enumerate(items):
            if item == ":":
                return result + self.plain(items[position:])
            if not isinstance(item, Group) or (position and items[position - 1] in ATTRIBUTES):
                result += self.plain([item])
            elif is_nested_declarator(items, position) and not _is_parameter_list(item, within):
                result.append(Group("(", self._declarator(item.items, within)))
                is_pointer = "*" in item.items
            elif item.opener == "(":
                result.append(self._parameters(item))
            elif within == "call":
                result += [] if is_pointer else [Group("[", [])]
                is_pointer = True
            elif within == "struct" and not item.items:  # C++ lets no struct hold one that ends in `[]`
                result.append(Group("[", ["0"]))
            else:
                result += self.plain([item])
        return result


def _is_parameter_list(group: Group, within: str) -> bool:
    """Whether brackets at the start of a declarator hold parameters, as in the unnamed parameter `int (int)`."""
    return within == "call" and declarations.without_attributes(group.items)[:1] != ["*"]


def keywords_among(words: Collection[str]) -> frozenset[str]:
    """The keywords of C++ among these words, which C has therefore used as names."""
    return CPP_KEYWORDS.intersection(words) - BUILT_IN


def clashing_tags(all_declarations: Collection[Declaration]) -> set[str]:
    """The names that a tag may not keep. In C++, `typedef struct list* list` gives one name to two types."""
    clashing = set()
    for declaration in all_declarations:
        if "typedef" not in declaration.specifiers:
            continue
        specifiers = declarations.without_attributes(declaration.specifiers)
        for declarator in declaration.declarators:
            is_same = _is_bare(declarator) and any(
                a in TAGS and b == declarator.name for a, b in itertools.pairwise(specifiers)
            )
            if not is_same or "const" in specifiers:
                clashing.add(declarator.name)
    return clashing


def _is_bare(declarator: Declarator) -> bool:
    """Whether a declarator is only a name, with no `*` or brackets."""
    return declarations.without_attributes(declarator.items) == [declarator.name]
