"""Writes what a question suggests for a struct that holds pointers. For

    typedef struct { size_t size; double* data; } Vector;

that is one of four things, according to how the library uses it:

    struct: [size_t size, "double data[size]"]             Python passes one object
    fields: [..., {arg: "double v_data[v_size]", member: data}] C sets a member, which Python must get back
    array: {size: "$view.shape[0]", data: $view.data}      it describes one strided array
    fields: [const size_t size, "double data[size]"]       it is a handle, and these are its attributes
"""

from __future__ import annotations

import re
from typing import Any

from cwrap.importer.drafting import member_hints
from cwrap.importer.drafting.member_hints import ArrayGuess
from cwrap.importer.drafting.questions import BLANK
from cwrap.importer.prototypes import Form, Member, Struct, qualified
from cwrap.importer.rules.model import Keys
from cwrap.model.text import IDENTIFIER, names_in

_COMPLEX = {"double": "complex128", "float": "complex64"}


def _element(array: Member) -> str:
    return qualified("void" if array.passed.is_bytes else array.passed.name, array.passed.const)


def unfilled(member: Member, value: str = BLANK) -> Keys:
    """The entry for a member that gets a fixed value. A declarator cannot spell the type of a function pointer."""
    if not member.is_pointer:
        return {"arg": BLANK, "member": member.name}
    written, name = member.passed.written, "_".join(re.findall(r"\w+", member.name))
    entry = {"arg": f"{'std::nullptr_t' if '(' in written else written} {name}", "value": value}
    return entry if name == member.name else {**entry, "member": member.name}


def _is_unknown_stride(stride: Member) -> bool:
    """A pitch may count bytes, and a leading dimension does not say whether it is of rows or of columns."""
    return bool(re.search(r"^ld|^d$|pitch|byte", stride.name.lower()) or "byte" in stride.comment)


def _layout(guess: ArrayGuess, stride: Member) -> tuple[str, str]:
    """The layout of an array with this stride, and the part of its view that is the stride."""
    if _is_unknown_stride(stride):
        return BLANK, "ld"
    return ("C_padded", "ld") if len(guess.lengths) == 2 else ("strided", "stride[0]")


def _strides(struct: Struct) -> list[Member]:
    return list(filter(member_hints.is_stride, struct.members))


def _number(member: Member, guesses: dict[str, ArrayGuess]) -> Keys:
    """The entry for a number. One that could send C past the end of an array is computed, or has bounds."""
    entry: Keys = {"arg": member.declarator}
    in_shapes = names_in(" ".join(guess.shape + (guess.bound or "") for guess in guesses.values()))
    if not guesses or member.name in in_shapes or not member_hints.is_extent(member):
        return entry
    (first, *others) = guesses.values()
    length = first.lengths[0] if not others and len(first.lengths) == 1 else BLANK
    if member_hints.is_position(member):
        return {**entry, "bounds": ["0", BLANK if length == BLANK else f"{length} + 1"]}
    return {**entry, "value": length if member_hints.is_capacity(member) else BLANK}


def _entries(struct: Struct, has_init: bool) -> dict[Member, Keys]:
    """Each member as an argument. What Python cannot give is left to `init`, if there is one."""
    guesses = member_hints.guess_arrays(struct)
    entries: dict[Member, Keys] = {}
    for member in struct.members:
        passed = member.passed
        if guess := guesses.get(member.name):
            entries[member] = {"arg": f"{_element(member)} {member.name}{guess.shape}"}
            entries[member] |= {"bounds": ["0", guess.bound]} if guess.bound else {}
        elif member.declarator:
            entries[member] = _number(member, guesses)
        elif passed.form is Form.VALUE and not member.is_pointer:  # it is const
            continue
        elif member.is_pointer and passed.form is Form.TEXT:
            entries[member] = {"arg": f"const char* {member.name}"}
        elif holds_struct(member):
            entries[member] = {"arg": f"{passed.written} {member.name}"}
        elif not has_init and not member.is_only_numbers:
            entries[member] = unfilled(member)
    return entries


def holds_struct(member: Member) -> bool:
    """Whether the member is a struct or points to one, and that struct either has an entry or can be asked about."""
    return member.passed.struct is not None and not member.passed.dimensions


def as_struct(struct: Struct, init: str | None, left_null: set[str]) -> Keys:
    """The entry of `types` by which Python passes the struct as one object. It cannot give those in `left_null`."""
    entries = _entries(struct, bool(init))
    for member in [member for member in entries if member.name in left_null]:
        entries[member] = unfilled(member)
        if init:
            del entries[member]
    listed = [entry["arg"] if len(entry) == 1 else entry for entry in entries.values()]
    return {**({"init": init} if init else {}), "struct": listed or [BLANK]}


def as_fields(struct: Struct, init: str | None) -> Keys:
    """The keys of an argument whose members become arguments. Their names start with its own, so two do not clash."""
    entries = _entries(struct, bool(init))
    names = {member.name: f"$name_{member.name}" for member in entries}

    def renamed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(renamed, value))
        return IDENTIFIER.sub(lambda name: names.get(name[0], name[0]), value)

    fields = []
    for member, entry in entries.items():
        keys = {"arg": entry["arg"], "output": True} if member_hints.is_set_by_c(member) else entry
        own = {key: renamed(value) if key in ("arg", "value", "bounds") else value for key, value in keys.items()}
        fields.append({**own, "member": member.name})
    return {**({"init": init} if init else {}), "fields": fields}


def _described(struct: Struct) -> tuple[Member, ArrayGuess, Member] | None:
    """The array, its shape and its stride, if the struct holds nothing else."""
    arrays, strides = member_hints.arrays_of(struct), _strides(struct)
    if len(arrays) != 1 or len(strides) != 1 or arrays[0].passed.is_bytes:
        return None
    guess = member_hints.guess_arrays(struct)[arrays[0].name]
    rest = {member.name for member in struct.members if not member_hints.is_about_ownership(member)}
    return (arrays[0], guess, strides[0]) if rest == {arrays[0].name, strides[0].name, *guess.lengths} else None


def _complex_element(struct: Struct, array: Member) -> str | None:
    """A struct that is named for complex numbers may point to their parts, and so to twice as many reals."""
    return _COMPLEX.get(array.passed.name) if "complex" in struct.name.lower() else None


def as_descriptor(struct: Struct) -> Keys | None:
    """The entry of `types` for a struct that only describes one strided array. None for any other."""
    if not (found := _described(struct)):
        return None
    array, guess, stride = found
    members = {length: f"$view.shape[{axis}]" for axis, length in enumerate(guess.lengths)}
    members[stride.name] = BLANK if "pitch" in stride.name.lower() else f"$view.{_layout(guess, stride)[1]}"
    members[array.name] = f"({array.passed.name}*)$view.data" if _complex_element(struct, array) else "$view.data"
    owners = [member.name for member in struct.members if member.is_pointer and member is not array]
    return {"array": members | dict.fromkeys(owners, "nullptr")}


def described_array(struct: Struct | None, is_const: bool, knows_element: bool) -> Keys:
    """The keys that turn a descriptor into an array. Its dimensions have the argument's name, and so stay apart."""
    arrays = member_hints.arrays_of(struct) if struct else []
    if not struct or len(arrays) != 1:
        return {"shape": f"[{BLANK}]"} if knows_element else {"arg": f"{qualified(BLANK, is_const)} $name[{BLANK}]"}
    guess, strides = member_hints.guess_arrays(struct)[arrays[0].name], _strides(struct)
    shape = f"[{BLANK}]" if BLANK in guess.lengths else "[$name_m][$name_n]" if guess.lengths[1:] else "[$name_n]"
    element = qualified(_complex_element(struct, arrays[0]) or BLANK, is_const)
    keys: Keys = {"shape": shape} if knows_element else {"arg": f"{element} $name{shape}"}
    return keys | ({"layout": _layout(guess, strides[0])[0]} if strides else {})


def handle_fields(struct: Struct) -> list[str]:
    """The attributes by which Python could read a handle's arrays. It must not change their lengths."""
    guesses, integers = member_hints.guess_arrays(struct), {member.name for member in struct.members}
    arrays = [
        member
        for member in member_hints.arrays_of(struct)
        if BLANK not in (shape := guesses[member.name].shape) and names_in(shape) <= integers
        if member.passed.name != "void" and not _complex_element(struct, member)
    ]
    used = names_in(" ".join(guesses[array.name].shape for array in arrays))
    lengths = [f"const {member.declarator}" for member in struct.members if member.name in used]
    return [*lengths, *(f"{_element(array)} {array.name}{guesses[array.name].shape}" for array in arrays)]
