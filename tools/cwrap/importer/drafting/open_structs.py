"""Decides what Python needs before it can give C a struct, and asks for that once for each struct.

A struct of numbers needs nothing. One with pointers is a handle if the library makes or frees it. Otherwise Python
fills it, and somebody must say how long its arrays are. A pointer that nobody has spoken of would be null, and C might
crash on it, so that is a question too.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from cwrap.importer.drafting import filling, hints, member_hints, struct_entries
from cwrap.importer.drafting.questions import BLANK, Question, has_blank, short_list
from cwrap.importer.output.yaml_text import flow
from cwrap.importer.parsing.structs import StructReader
from cwrap.importer.prototypes import Form, Member, PassedType, Prototype, Struct
from cwrap.importer.rules.model import Keys, Rules, declarator_of, has_keys, is_set, member_named_by

_WAYS_TO_FILL = "Give an array its shape, and a pointer that C does not follow `value: NULL`."


def _quoted(members: Sequence[Member]) -> str:
    return short_list([f"`{member.name}`" for member in members], shown=4)


def _nothing_fills(members: Sequence[Member], struct: Struct) -> str:
    return f"Nothing fills {_quoted(members)} of `{struct.name}`, and C may crash on zeros there."


class OpenStructs:
    """Knows how the library uses each struct, and what the rules have said of it."""

    def __init__(self, prototypes: Sequence[Prototype], reader: StructReader, rules: Rules) -> None:
        self.read, self._rules = reader.read, rules
        self._about_entry = cache(self._ask_for_entry)
        self._librarys: set[str | None] = set()  # the structs that the library makes or frees
        self.inits: dict[str, str] = {}  # the function that seems to set the defaults of each struct
        for prototype in prototypes:
            passed = [parameter.passed for parameter in prototype.parameters]
            given = [prototype.result, *(outer.inner for outer in passed if outer.inner and not outer.const)]
            self._librarys.update(made.struct for made in given if made.by_address)
            if len(passed) == 1 and (struct := passed[0].struct) and passed[0].by_address and not passed[0].const:
                if hints.frees(prototype.name):
                    self._librarys.add(struct)
                elif member_hints.sets_defaults(prototype.name, struct):
                    self.inits.setdefault(struct, prototype.name)

    def entry_of(self, struct: Struct) -> tuple[str, Keys]:
        """The struct's name under `types`, and the keys that the rules give it there."""
        given = self._rules.type_among(struct.names)
        return (given.name, dict(given.keys)) if given else (struct.name, self._rules.amendments(struct.names))

    def has_parts(self, name: str | None) -> bool:
        """Whether the wrapper puts the struct together from arguments, so that Python cannot get C's changes back.

        This follows `types/structs.py`, with the header to tell which members are pointers.
        """
        if not (struct := self.read(name)) or not self._rules.types:
            return False
        keys = self.entry_of(struct)[1]
        listed = keys.get("struct", ())
        if has_keys(keys):
            return True
        declarators = {member_named_by(item): declarator_of(item) for item in listed}
        for member in struct.members:
            if listed and member.name not in declarators:
                continue
            points_to_more = "[" in declarators.get(member.name, "") or (member.passed.is_struct and bool(listed))
            if points_to_more if member.is_pointer else self.has_parts(member.passed.struct):
                return True
        return False

    def is_made_by_c(self, passed: PassedType) -> bool:
        """Whether a function of the header, or one that the rules declare, makes or frees the struct."""
        return passed.struct in self._librarys or (passed.struct or "?").split()[-1] in self._rules.made_by_hand

    def points_to_memory(self, passed: PassedType) -> bool:
        """Whether C could reach Python's memory through it. It cannot through a struct of numbers."""
        struct = self.read(passed.struct)
        return not struct or not all(member.is_only_numbers for member in struct.members)

    def is_for_python_to_fill(self, passed: PassedType) -> bool:
        """Whether to ask for the members of a struct without an entry, and not whether it is a handle."""
        if not (struct := self.read(passed.struct)) or passed.dimensions:
            return False
        if not passed.by_address:
            return passed.form is Form.UNKNOWN and bool(struct.members)
        if passed.form is not Form.HANDLE or passed.is_declared or struct.is_system or self.is_made_by_c(passed):
            return False
        if struct.makers and has_blank(
            struct_entries.as_descriptor(struct) or struct_entries.as_struct(struct, None, set())
        ):
            return False  # another header makes it, and nothing suggests how Python could
        pointers = [member for member in struct.members if member.is_pointer]
        has_state = any(member.passed.form is Form.HANDLE and not member.passed.struct for member in pointers)
        is_linked = any(member.passed.struct == passed.struct for member in pointers)
        is_blob = not any(member.passed.struct and not member.is_only_numbers for member in struct.members)
        return passed.struct in self.inits or not (has_state or is_linked or (is_blob and not pointers))

    def questions(self, passed: PassedType) -> list[Question]:
        """The questions for a struct that is for Python to fill, with those for the structs inside it first."""
        return list(self._about_entry(passed.struct, ()))

    def _ask_for_entry(self, name: str, enclosing: tuple[str, ...]) -> tuple[Question, ...]:
        struct = self.read(name)
        assert struct
        if not enclosing and (descriptor := struct_entries.as_descriptor(struct)):
            text = f"Does `{name}` only describe an array? Then Python passes the array itself."
            return (Question(name, f"{text} If C keeps the struct, make it a handle.", descriptor, {}, True),)
        inner: list[Question] = []
        left_null = set()
        for member in filter(struct_entries.holds_struct, struct.members):
            held = member.passed
            if held.form is not Form.UNKNOWN and held.is_declared:
                continue
            if (
                not held.descriptor
                and self.is_for_python_to_fill(held)
                and held.struct not in (*enclosing, name)
                and len(enclosing) < 3
            ):
                inner += self._about_entry(held.struct, (*enclosing, name))
            else:
                left_null.add(member.name)
        keys = struct_entries.as_struct(struct, self.inits.get(name), left_null)
        if any(has_blank(question.keys) for question in inner):
            return tuple(inner)  # this entry would be refused until those are there
        return (*inner, Question(name, self._text(struct, keys), keys, {}, True))

    def _text(self, struct: Struct, keys: Keys) -> str:
        arrays = member_hints.arrays_of(struct)
        text = f"How does Python fill `{struct.name}`? {_WAYS_TO_FILL}"
        if writable := [array for array in arrays if not array.passed.const]:
            text += f" Add `const` where C only reads: {_quoted(writable)}."
        guesses = member_hints.guess_arrays(struct)
        if indices := [array for array in arrays if guesses[array.name].bound]:
            text += f" Indices need `bounds`: {_quoted(indices)}."
        if "init" in keys:
            text += f" `init` calls {keys['init']} first."
        return f"{text} If C makes the struct or keeps it, declare `{struct.name}*` as a `handle` instead."

    def about_fields_of_handle(self, name: str | None) -> str:
        """What the question about a handle adds, if its struct points to arrays."""
        struct = self.read(name)
        if not struct or struct.is_system or not (fields := struct_entries.handle_fields(struct)):
            return ""
        strides = list(filter(member_hints.is_stride, struct.members))
        text = f" If its arrays have no gaps (see {_quoted(strides)}), " if strides else " To read its arrays, "
        return f"{text}add `fields: {flow(fields)}`. Each is a read-only copy, or with `borrowed: true` a view."

    def _about_unlisted(self, struct: Struct, listed: Sequence[Any]) -> tuple[str, list[Any]] | None:
        """The text of the question about what a list leaves out, and the list with a blank for each. Else None."""
        if not (members := filling.unfilled(struct.members, set(map(member_named_by, listed)))):
            return None
        arrays = member_hints.arrays_of(struct)
        added = [
            f"{member.passed.element} {member.name}[{BLANK}]" if member in arrays else struct_entries.unfilled(member)
            for member in members
        ]
        text = f"{_nothing_fills(members, struct)} {_WAYS_TO_FILL}"
        return f"{text} Or name an `init` that does, or make the struct a `handle`.", [*listed, *added]

    def ask_about_members(self, name: str | None, enclosing: tuple[str, ...] = ()) -> Iterator[Question]:
        """Asks about what the entry of a struct leaves out, at any depth."""
        if not (struct := self.read(name)) or struct.name in enclosing:
            return
        subject, keys = self.entry_of(struct)
        if "init" in keys or (self._rules.type_among(struct.names) and "struct" not in keys):
            return
        listed = keys.get("struct", [member.declarator for member in struct.members if member.declarator])
        if "struct" in keys and (found := self._about_unlisted(struct, listed)):
            yield Question(subject, found[0], {**keys, "struct": found[1]}, {}, True)
        yield from self._inside(struct, listed, (*enclosing, struct.name))

    def ask_about_fields(self, passed: PassedType, keys: Keys) -> Iterator[Question]:
        """Asks about what an argument's `fields` leave out."""
        if "init" not in keys and (struct := self.read(passed.struct)):
            if found := self._about_unlisted(struct, keys["fields"]):
                yield Question(struct.name, found[0], {"fields": found[1]}, {"type": passed.written})
            yield from self._inside(struct, keys["fields"], ())

    def ask_about_descriptor(self, passed: PassedType) -> Iterator[Question]:
        """Asks about what a descriptor's `array` leaves out. One that is an expression makes the whole struct."""
        passed = passed.inner or passed
        struct, given = self.read(passed.struct), self._rules.descriptor_among([passed.descriptor or ""])
        if not struct or not given or "init" in given.keys or not isinstance(array := given.keys["array"], Mapping):
            return
        if members := filling.unfilled(struct.members, {"".join(path.split()) for path in array}):
            text = f"{_nothing_fills(members, struct)} Under `array`, give a pointer that C does not follow `nullptr`."
            keys = {**given.keys, "array": {**array, **{member.name: BLANK for member in members}}}
            yield Question(given.name, f"{text} Or name an `init` that fills it.", keys, {}, True)

    def ask_about_declared(self, item: Any, enclosing: tuple[str, ...] = ()) -> Iterator[Question]:
        """Asks about the struct in an argument that the rules spell out, or about those among its `parts`."""
        keys = dict(item) if isinstance(item, Mapping) else {}
        words = re.findall(r"[\w$]+", declarator_of(item).partition("[")[0])[:-1]
        name = " ".join(word for word in words if word != "const")
        if name in enclosing or keys.keys() & {"value", "init", "as"} or is_set(keys, "output"):
            return
        if (given := self._rules.type_among([name])) and "parts" in given.keys:
            for part in given.keys["parts"]:
                yield from self.ask_about_declared(part, (*enclosing, name))
        elif "fields" in keys:
            yield from self._about_inner_fields(name, keys["fields"], enclosing)
        elif not self._rules.type_among([f"{name}*"]):  # which would be a handle
            yield from self.ask_about_members(name)

    def _about_inner_fields(
        self, name: str | None, fields: Sequence[Any], enclosing: tuple[str, ...]
    ) -> Iterator[Question]:
        """Asks about `fields` within a list, for which no rule can be suggested."""
        if struct := self.read(name):
            if found := self._about_unlisted(struct, fields):
                yield Question(struct.name, found[0], {"fields": [BLANK]}, {"argument": BLANK})
            yield from self._inside(struct, fields, enclosing)

    def _inside(self, struct: Struct, listed: Sequence[Any], enclosing: tuple[str, ...]) -> Iterator[Question]:
        """Asks about the structs among the listed members, where Python gives them."""
        for item in listed:
            keys = dict(item) if isinstance(item, Mapping) else {}
            if not (member := filling.place_at(struct.members, member_named_by(item))):
                continue
            if "as" in keys:
                yield from self.ask_about_descriptor(member.passed)
            if keys.keys() & {"value", "as", "init"} or (is_set(keys, "output") and "fields" not in keys):
                continue
            if "fields" in keys:
                yield from self._about_inner_fields(member.passed.struct, keys["fields"], enclosing)
            elif member.passed.form is not Form.HANDLE:
                yield from self.ask_about_members(member.passed.struct, enclosing)
