"""Guesses from the names and comments of a struct's members: that `data` has `size` elements, or that `p`, `i` and `x`
are a sparse matrix. As in `hints.py`, a guess only decides what is asked and suggested.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from cwrap.importer.drafting import hints
from cwrap.importer.drafting.questions import BLANK
from cwrap.importer.prototypes import Form, Member, Parameter, Struct

_ROWS = re.compile(r"m|(?:n|num)?rows?|rowcount|size1|height|h")
_COLUMNS = re.compile(r"n|(?:n|num)?col(?:umn)?s?|col(?:umn)?count|size2|width|w")
_ENTRIES = re.compile(r"n?nz(?:max|s)?|maxn?nz|(?:n|num)?nonzeros?")
_OFFSETS = re.compile(r"a?p|ia|indptr|(?:row|col(?:umn)?)?(?:ptrs?|pointers|offsets|starts?)")
_INDICES = re.compile(r"a?[ij]|ja|perm(?:utation)?|(?:row|col(?:umn)?)s?|.*(?:ind|inds|idx|index|indices)")
_OTHER_EXTENT = re.compile(r"(?:n|num)?(?:channels|depth|dims?|planes|bpp|components|frames|batch)")
_CAPACITY = re.compile(r".*cap(?:acity)?|.*max|alloc(?:ated)?|max(?:len|size|count)?|maxn?nz")
_POSITION = re.compile(r"pos(?:ition)?|offset|cursor|used|consumed|written")
_OWNERSHIP = re.compile(r"block|owner|owns?(?:data)?|owned")
_CONTEXT = re.compile(r"user.*|context|ctx|cookie|opaque|closure|priv.*|params?|extra|reserved.*|internal.*")
_SET_BY_C = re.compile(r"(?i)\b(?:updated|set by|on (?:exit|return|output))\b|\[(?:in, ?)?out\]|^out(?:put)?:")
_SUM = r"(?:\w+\s*[*+]\s*)*\w+"
_SIZE = r"(?i:\b(?:size|length|len)\b)"
_ITEMS = r"(?:elements|entries|items|values|bytes)"
_IN_COMMENT = re.compile(
    rf"(?:{_SIZE}(?: of| is)?[ :=(]+)?\b(?P<rows>\w+)(?:-by-| by | x )(?P<columns>\w+)"
    rf"|(?:{_SIZE}(?: of| is)?[ :=(]+|\[)(?P<after>{_SUM})"
    rf"|(?P<before>{_SUM}) {_ITEMS}"
)
_SPEAKS_OF_LENGTH = re.compile(rf"{_SIZE}|(?:\b\d\w*|\)) {_ITEMS}")


def _is(pattern: re.Pattern[str], member: Member) -> bool:
    return bool(pattern.fullmatch("".join(hints.words(member.name))))


def _integers(struct: Struct) -> list[Member]:
    return [member for member in struct.members if member.passed.form is Form.VALUE and member.passed.is_integer]


def _first(pattern: re.Pattern[str], members: list[Member]) -> Member | None:
    return next((member for member in members if _is(pattern, member)), None)


def is_context(member: Member) -> bool:
    """Whether a `void*` seems to be C's own or a callback's, and no buffer."""
    return member.passed.written == "void*" and (_is(_CONTEXT, member) or is_about_ownership(member))


def arrays_of(struct: Struct) -> list[Member]:
    """The members that seem to point to numbers, to bytes, or to several structs."""

    def is_array(member: Member) -> bool:
        if member.passed.form is Form.TEXT:
            return hints.may_be_counted(member, struct.members)
        is_one_struct = member.passed.is_struct and hints.length_of(member, struct.members) is None
        return member.passed.is_memory and not is_one_struct and not is_context(member)

    return [member for member in struct.members if member.is_pointer and is_array(member)]


def is_extent(member: Member) -> bool:
    """Whether a number may tell C how far to go in an array, so that Python must not be free to choose it."""
    if member.passed.form is not Form.VALUE or not member.passed.is_integer:
        return False
    is_named_so = any(_is(pattern, member) for pattern in (_ROWS, _COLUMNS, _ENTRIES, _OTHER_EXTENT, _CAPACITY))
    return is_named_so or is_position(member) or hints.is_length(member) or is_stride(member)


def is_stride(member: Member) -> bool:
    return hints.is_stride(member) or (member.passed.is_integer and member.comment.startswith("leading dimension"))


def is_capacity(member: Member) -> bool:
    return _is(_CAPACITY, member)


def is_position(member: Member) -> bool:
    return member.passed.is_integer and _is(_POSITION, member)


def is_set_by_c(member: Member) -> bool:
    """Whether C seems to leave a result in this number."""
    return member.passed.form is Form.VALUE and (is_position(member) or bool(_SET_BY_C.search(member.comment)))


def is_about_ownership(member: Member) -> bool:
    """Whether it seems to say who frees the array. Zero then means that C does not."""
    return _is(_OWNERSHIP, member)


def is_index_array(member: Member) -> bool:
    is_named_so = _is(_INDICES, member) or _is(_OFFSETS, member) or bool(re.search(r"ind(?:ex|ices)", member.comment))
    return member.is_pointer and member.passed.is_integer and is_named_so


class ArrayGuess(NamedTuple):
    lengths: tuple[str, ...]  # BLANK for one that nothing suggests
    bound: str | None = None  # what each element must be below, if they are indices

    @property
    def shape(self) -> str:
        return "".join(f"[{length}]" for length in self.lengths)


def _from_comment(member: Member, struct: Struct) -> tuple[str, ...] | None:
    """The lengths in a comment such as `size n+1` or `m-by-n`, if they are made of the struct's integers.

    None if it speaks of no length. One that is not understood is BLANK, since a guess from names could contradict it.
    """
    integers = {number.name for number in _integers(struct)}
    own_length = rf"{_SIZE}\({member.name}\)(?:\s*=\s*{_SIZE}\(\w+\))*\s*=+"  # as in `len(x) = len(y) = n`
    comment = re.sub(own_length, "length ", member.comment.replace("`", ""))
    for match in _IN_COMMENT.finditer(comment):
        lengths = tuple(re.sub(r"\s*([*+])\s*", r" \1 ", text) for text in match.groups() if text)
        names = set(re.findall(r"[A-Za-z_]\w*", " ".join(lengths)))
        if names and names <= integers:
            before, after = comment[: match.start()], comment[match.end() :]
            is_cut = re.search(r"[\w)] ?[-+*/] ?$", before) or re.match(r"\(| ?(?:[-+*/^]|<<|>>) ?[\w(]", after)
            return (BLANK,) if is_cut or re.search(r"\b\d+[A-Za-z]", " ".join(lengths)) else lengths
    return (BLANK,) if set(_SPEAKS_OF_LENGTH.findall(comment)) - integers else None


def _is_by_rows(struct: Struct, offsets: Member, indices: Member) -> bool | None:
    """Whether a compressed matrix is CSR, and not CSC. None if nothing tells."""
    clues = [(struct.name, "csr", "csc"), (offsets.name, "row", "col"), (indices.name, "col", "row")]
    clues += [(offsets.comment, "row", "col"), (indices.comment, "col", "row")]
    found = ((re.search(f"{by_rows}|{other}", text.lower()), by_rows) for text, by_rows, other in clues)
    return next((match[0] == by_rows for match, by_rows in found if match), None)


def _as_sparse(struct: Struct, arrays: list[Member]) -> dict[str, ArrayGuess]:
    """The arrays of a matrix in the form CSC, CSR or COO. Empty if the struct does not look like one."""
    integers, of_integers = _integers(struct), [array for array in arrays if array.passed.is_integer]
    rows, columns, entries = _first(_ROWS, integers), _first(_COLUMNS, integers), _first(_ENTRIES, integers)
    offsets = _first(_OFFSETS, of_integers)
    indices = [array for array in of_integers if array is not offsets and _is(_INDICES, array)]
    rows, columns = rows or columns, columns or rows  # a square matrix has only one
    if not rows or not columns or len(indices) != (1 if offsets else 2):
        return {}
    count = entries.name if entries else "nnz"
    guesses = {array.name: ArrayGuess((count,)) for array in arrays if not array.passed.is_bytes}
    if offsets is None:
        for array in indices:
            guesses[array.name] = ArrayGuess((count,), (columns if re.search("col|j", array.name) else rows).name)
        return guesses if entries else {}
    by_rows = rows is columns or _is_by_rows(struct, offsets, indices[0])
    outer, inner = (rows.name, columns.name) if by_rows else (columns.name, rows.name)
    guesses[offsets.name] = ArrayGuess((BLANK if by_rows is None else f"{outer} + 1",), f"{count} + 1")
    guesses[indices[0].name] = ArrayGuess((count,), BLANK if by_rows is None else inner)
    return guesses


def _may_measure(length: Parameter, array: Member, members: list[Member]) -> bool:
    """Among several arrays, a length counts only if it is a general one, is named after this array, or is beside it."""
    is_general = length.name.lower() in ("n", "size", "count", "len", "length")
    return is_general or array.name.lower() in length.name.lower() or length in hints.neighbours(array, members)


def _from_names(array: Member, struct: Struct, is_alone: bool) -> tuple[str, ...]:
    integers = _integers(struct)
    rows, columns = _first(_ROWS, integers), _first(_COLUMNS, integers)
    if rows and columns and is_alone:
        return (BLANK,) if array.passed.is_bytes else (rows.name, columns.name)
    others = [member for member in struct.members if member not in integers or not is_position(member)]
    without_room = [member for member in others if member not in integers or not is_capacity(member)]
    for members in (without_room, others):
        lengths = list(filter(hints.is_length, members))
        length = hints.length_of(array, members) or (lengths[0] if is_alone and len(lengths) == 1 else None)
        if length and (is_alone or _may_measure(length, array, members)):
            return (length.name,)
    return (BLANK,)


def guess_arrays(struct: Struct) -> dict[str, ArrayGuess]:
    """What each member that seems to point to an array may hold, by its name."""
    arrays = arrays_of(struct)
    guesses = _as_sparse(struct, arrays)
    for array in arrays:
        if array.name not in guesses:
            lengths = _from_comment(array, struct) or _from_names(array, struct, len(arrays) == 1)
            is_permutation = array.passed.is_integer and "perm" in f"{struct.name} {array.name}".lower()
            bound = lengths[0] if is_permutation else BLANK if is_index_array(array) else None
            guesses[array.name] = ArrayGuess(lengths, bound)
    return guesses


def sets_defaults(function: str, struct: str) -> bool:
    """Whether a function that takes only this struct seems to give it its first values."""
    words = set(hints.words(function))
    is_settings = re.search(r"(?i)opt|setting|param|conf|control", struct)
    return bool(words & {"default", "defaults"} or (is_settings and words & {"init", "initialize", "initialise"}))


def may_replace_arrays(function: str) -> bool:
    """Whether a function is named as if it allocated, moved or freed the arrays of a struct."""
    changing = {"init", "push", "append", "insert", "resize", "reserve", "grow", "read", "load", "parse", "get"}
    return hints.makes(function) or hints.frees(function) or not changing.isdisjoint(hints.words(function))
