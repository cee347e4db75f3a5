"""Keeps undefined names out of a stub's annotations.

A custom type's `python_type` is free text, such as `Sequence[Matrix]`. A type checker would reject both names, so this
becomes `collections.abc.Sequence[typing.Any]`.
"""

from __future__ import annotations

import ast
import builtins
import collections.abc
import typing
from collections.abc import Collection

ANY = "typing.Any"


class StubNames:
    """Rewrites annotations, given the names that the stub defines."""

    def __init__(self, defined: Collection[str]) -> None:
        self._defined = defined
        self._resolved: dict[str, str] = {}

    def resolved(self, annotation: str) -> str:
        """Qualifies each standard name. An unknown name, or text that is no type, becomes Any."""
        if annotation not in self._resolved:
            self._resolved[annotation] = self._resolve(annotation)
        return self._resolved[annotation]

    def _resolve(self, annotation: str) -> str:
        try:
            tree = ast.parse(annotation, mode="eval").body
        except (SyntaxError, ValueError):
            return ANY
        text = self._spelled(tree)
        return annotation if text == ast.unparse(tree) else text  # keep the user's own spelling if nothing changed

    def _spelled(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name):
                return self._qualified(name)
            case ast.BinOp(left, ast.BitOr(), right):
                return f"{self._spelled(left)} | {self._spelled(right)}"
            case ast.List(items):
                return f"[{', '.join(map(self._spelled, items))}]"
            case ast.Subscript(generic, index):
                if (head := self._spelled(generic)) == ANY:
                    return ANY
                items = index.elts if isinstance(index, ast.Tuple) and index.elts else [index]
                return f"{head}[{', '.join(map(self._spelled, items))}]"
            case ast.Attribute() | ast.Constant() | ast.Tuple() | ast.UnaryOp():  # the last for Literal[-1]
                return ast.unparse(node)
        return ANY

    def _qualified(self, name: str) -> str:
        is_helper = name.startswith("_")
        if is_helper or name in self._defined or isinstance(getattr(builtins, name, None), type):
            return name
        if name in collections.abc.__all__:
            return f"collections.abc.{name}"
        return f"typing.{name}" if name in typing.__all__ else ANY
