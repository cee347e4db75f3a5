"""Spells C types for cwrap, and collects the entries of `types` that they need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from cwrap.importer.entries import Entry, Names, block_list, doc_lines, quoted
from cwrap.model.scalars import SCALARS
from cwrap.model.text import is_identifier, python_name

INTEGERS = {
    "SCHAR": "signed char",
    "UCHAR": "unsigned char",
    "SHORT": "short",
    "USHORT": "unsigned short",
    "INT": "int",
    "UINT": "unsigned int",
    "LONG": "long",
    "ULONG": "unsigned long",
    "LONGLONG": "long long",
    "ULONGLONG": "unsigned long long",
}
NUMBERS = {**INTEGERS, "FLOAT": "float", "DOUBLE": "double", "BOOL": "bool"}
_COMPLEX = {"FLOAT": "complex64", "DOUBLE": "complex128"}
_MEANS_SOMETHING_ELSE = {*SCALARS, "real", "real_part", "self", "argument", "CONSTANT"}


def kind_of(ctype: Any) -> str:
    try:
        return str(ctype.kind.name)
    except ValueError:  # the bindings lack some kinds, such as _Float16
        return "UNKNOWN"


def is_char(ctype: Any) -> bool:
    return kind_of(ctype.get_canonical()) in ("CHAR_S", "CHAR_U")


def typedef_of(ctype: Any) -> Any:
    """The typedef that `ctype` is written as, if any."""
    declaration = ctype.get_declaration()
    return declaration if declaration.kind.name == "TYPEDEF_DECL" else None


def _is_usable(name: str) -> bool:
    return is_identifier(name) and name not in _MEANS_SOMETHING_ELSE


class Types:
    def __init__(self, declarations: Sequence[Any], names: Names, doc: Callable[[Any], str]) -> None:
        self.entries: dict[str, Entry] = {}
        self._names, self._doc = names, doc
        self._spellings: dict[str, str | None] = {}
        self._typedefs: dict[str, Any] = {}  # the first that names each struct or enum
        for each in declarations:
            if each.kind.name == "TYPEDEF_DECL":
                target = each.underlying_typedef_type.get_canonical()
                if kind_of(target) in ("RECORD", "ENUM") and not target.is_const_qualified():
                    self._typedefs.setdefault(target.get_declaration().get_usr(), each)

    def name_of(self, declaration: Any) -> str | None:
        """How C names a struct, a union or an enum; None if it is anonymous."""
        if typedef := self._typedefs.get(declaration.get_usr()):
            return str(typedef.spelling)
        tag = declaration.kind.name.removesuffix("_DECL").lower()
        return f"{tag} {declaration.spelling}" if is_identifier(declaration.spelling) else None

    def value(self, ctype: Any) -> str | None:
        """The spelling of a number, a character, an enum or a plain struct; None for anything else."""
        canonical = ctype.get_canonical()
        kind = kind_of(canonical)
        if kind in NUMBERS:
            return self._number(ctype, NUMBERS[kind])
        if kind == "COMPLEX":
            return _COMPLEX.get(kind_of(canonical.element_type))
        if kind in ("ENUM", "RECORD"):
            declaration = canonical.get_declaration()
            if (key := declaration.get_usr()) not in self._spellings:
                self._spellings[key] = self._declare(declaration)
            return self._spellings[key]
        return "char" if is_char(ctype) else None

    def handle(self, pointer: Any, record: Any) -> str:
        """Adds a template for a pointer to an opaque struct."""
        declaration = record.get_declaration()
        name = self.name_of(declaration)
        spelling = f"{name}*" if name else str(pointer.spelling)
        if spelling not in self.entries:
            python = self._names.claim(spelling.strip("* ").split()[-1])
            question = f"Which function frees this {spelling}? Remove `free` if it is never yours to free."
            self.entries[spelling] = Entry([f"{quoted(spelling)}:", f"  handle: {python}", "  free: ?"], [question])
        return spelling

    def callback(self, name: str, result: str, arguments: Sequence[str], has_context: bool) -> None:
        lines = [f"{name}:", f"  callback: {quoted(result + '(' + ', '.join(arguments) + ')')}"]
        questions = [f"Is {name} called only during the call that takes it? If not, add `keep_alive` there."]
        if has_context:
            lines.append("  userdata: ?")
            questions.append("Which void* argument is the caller's context? Remove `userdata` if none is.")
        self.entries.setdefault(name, Entry(lines, questions))

    def _number(self, ctype: Any, built_in: str) -> str:
        typedef = typedef_of(ctype)
        name = str(typedef.spelling) if typedef else ""
        if name in SCALARS and name.endswith("_t"):
            return name
        if not _is_usable(name) or built_in == "bool" or typedef.type.get_canonical().is_const_qualified():
            return built_in
        entry = Entry([f"{name}: {built_in}"])
        return name if self.entries.setdefault(name, entry) == entry else built_in

    def _declare(self, declaration: Any) -> str | None:
        spelling, definition = self.name_of(declaration), declaration.get_definition()
        if not spelling or not definition or not _is_usable(name := spelling.split()[-1]):
            return None
        if definition.lexical_parent.kind.name != "TRANSLATION_UNIT":  # C++ would call it outer::inner
            return None
        body = _enum(definition) if definition.kind.name == "ENUM_DECL" else self._struct(definition)
        if not body or name in self.entries:
            return None
        if (python := self._names.claim(name)) != name:
            body.append(f"  python_name: {python}")
        doc = self._doc(self._typedefs.get(declaration.get_usr(), definition)) or self._doc(definition)
        self.entries[name] = Entry([f"{spelling}:", *doc_lines(doc), *body])
        return spelling

    def _struct(self, definition: Any) -> list[str]:
        fields = list(definition.type.get_fields())
        python = {python_name(each.spelling.lstrip("_")) for each in fields}
        if definition.kind.name != "STRUCT_DECL" or len(python) < len(fields) or not all(map(is_identifier, python)):
            return []
        if any(each.type.get_canonical().is_const_qualified() for each in fields):
            return []
        declarators = [f"{ctype} {each.spelling}" for each in fields if (ctype := self.value(each.type))]
        return block_list("struct", declarators) if len(declarators) == len(fields) else []


def _enum(definition: Any) -> list[str]:
    members = [each for each in definition.get_children() if each.kind.name == "ENUM_CONSTANT_DECL"]
    if not members or not all(is_identifier(each.spelling) for each in members):
        return []
    names = Names()
    names.claim("mro")
    pairs = {}
    for each in members:
        name = each.spelling.lstrip("_")
        pairs[names.claim(name if name[:1].isalpha() else f"value_{name}")] = each.spelling
    if all(name == cname for name, cname in pairs.items()):
        lines = block_list("enum", pairs)
    else:
        lines = ["  enum:", *(f"    {name}: {cname}" for name, cname in pairs.items())]
    values = {each.enum_value for each in members} - {0}
    if len(values) > 2 and all(value > 0 and value.bit_count() == 1 for value in values):
        lines += [f"  {line}" for line in Entry(["flags: true"], ["Do these members combine with |?"]).render()]
    return lines
