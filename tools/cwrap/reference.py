"""Describes the declared keys, as a JSON Schema for editors and as the manual's page docs/keys.md.

Both come from each `Key`'s `type` and `doc`, so neither can drift from what the reader accepts.
"""

from __future__ import annotations

import json
import types
import typing
from typing import Any, Literal

from cwrap.model.keys import FLAGS, ArgumentEntry, Code, Key, KeyTable, Prose
from cwrap.reader.values import required_fields

Schema = dict[str, Any]
# An editor takes `1` for a number and `true` for a boolean, where cwrap reads both as text.
_TEXT: Schema = {"type": ["string", "number", "boolean", "null"]}
_FLAG: Schema = {"enum": [True, False, *(form for word in FLAGS for form in (word, word.title(), word.upper()))]}
_SIMPLE: dict[object, tuple[Schema, str]] = {
    bool: ({"$ref": "#/definitions/flag"}, "flag"),
    int: ({"type": "integer"}, "integer"),
    float: ({"type": ["number", "string"]}, "number"),
    str: ({"$ref": "#/definitions/text"}, "text"),
    Prose: ({"$ref": "#/definitions/text"}, "text"),
    Code: ({"$ref": "#/definitions/text"}, "C++"),
    list: ({"type": ["array", "null"]}, "list"),
    dict: ({"type": ["object", "null"]}, "mapping"),
    object: ({}, "any"),
    ArgumentEntry: ({"$ref": "#/definitions/argument"}, "arguments"),
}
_FUNCTION: Schema = {"$ref": "#/definitions/function"}
# The keys that hold further nodes. Their `type` says only `list` or `dict`, since the reader itself takes them apart.
_NESTED: dict[tuple[str, str], Schema] = {
    ("module", "defaults"): _FUNCTION,
    ("module", "functions"): {"type": ["array", "null"], "items": _FUNCTION},
    ("module", "types"): {"type": ["object", "null"], "additionalProperties": {"$ref": "#/definitions/type"}},
    ("function", "options"): {"type": "array", "items": _FUNCTION},
    ("function", "arguments"): {"type": ["array", "null"], "items": {"$ref": "#/definitions/argument"}},
}


def _describe(hint: Any) -> tuple[Schema, str]:
    """A key's type for the schema, and in words."""
    origin, parameters = typing.get_origin(hint), typing.get_args(hint)
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if origin is list:
        item, words = _describe(parameters[0])
        return {"anyOf": [{"type": "array", "items": item}, item]}, f"list of {words}"
    if origin is dict:
        return {"type": "object", "additionalProperties": _describe(parameters[1])[0]}, "mapping"
    if origin is Literal:
        return {"enum": list(parameters)}, ", ".join(f"`{choice}`" for choice in parameters)
    if origin in (typing.Union, types.UnionType):
        schemas, phrases = zip(*map(_describe, parameters), strict=True)
        return {"anyOf": list(schemas)}, " or ".join(phrases)
    # Only a TypedDict is left.
    fields = {name: _describe(field)[0] for name, field in typing.get_type_hints(hint).items()}
    return {**_mapping(fields), "required": required_fields(hint)}, "mapping"


def _mapping(properties: dict[str, Schema]) -> Schema:
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _property(key: Key) -> Schema:
    return {"description": key.doc, "allOf": [_NESTED.get((key.on, key.name)) or _describe(key.type)[0]]}


def json_schema(table: KeyTable) -> str:
    places = {
        place: _mapping({name: _property(key) for name, key in sorted(keys.items())}) for place, keys in table.items()
    }
    for place in ("argument", "type"):  # these have a short form, such as `int n`
        places[place]["type"] = ["string", "object"]
    module = places.pop("module")
    schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "cwrap declarations", **module}
    return json.dumps({**schema, "definitions": {**places, "text": _TEXT, "flag": _FLAG}}, indent=1) + "\n"


def markdown(table: KeyTable) -> str:
    lines = ["# Keys", "", "<!-- Written by scripts/regenerate from the declared keys. Do not edit. -->", ""]
    lines.append("Every built-in key. A list of one item needs no brackets.")
    for place, keys in table.items():
        lines += ["", f"## {place.title()} keys", "", "| key | value | meaning |", "| --- | --- | --- |"]
        lines += [f"| `{name}` | {_describe(key.type)[1]} | {key.doc} |" for name, key in sorted(keys.items())]
    return "\n".join(lines) + "\n"
