"""Repairs a stub in which the module's own names hide those that its annotations use.

If a module has a function named `int`, then the annotation `int` would mean that function. It becomes `builtins.int`.
A hidden module or class gets an alias instead, as in `import numpy as _numpy_`.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator

_FUTURE = "\nfrom __future__ import annotations\n"


def _defined_in(body: list[ast.stmt]) -> set[str]:
    """The names that a module's or a class's body defines."""
    names = {node.name for node in body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    targets = [node.target for node in body if isinstance(node, ast.AnnAssign)]
    targets += [target for node in body if isinstance(node, ast.Assign) for target in node.targets]  # type: ignore[misc]
    return names | {target.id for target in targets if isinstance(target, ast.Name)}


def _alias(name: str) -> str:
    return f"_{name.replace('.', '_')}_"


class _Respelling:
    """Finds the edits that one stub needs."""

    def __init__(self, tree: ast.Module) -> None:
        self.own = _defined_in(tree.body)
        classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
        self.classes = {node.name for node in classes}
        self.defined_anywhere = self.own.union(*(_defined_in(node.body) for node in classes))
        imports = [node for node in tree.body if isinstance(node, ast.Import) and not node.names[0].asname]
        self.imports = {node.names[0].name: node for node in imports}
        # The block that gives `typing` its stand-ins assigns to that name.
        guarded = [statement for node in tree.body if isinstance(node, ast.If) for statement in node.body]
        self.rebound = [statement.targets[0] for statement in guarded if isinstance(statement, ast.Assign)]
        self.added: dict[str, None] = {}  # an ordered set of the imports and aliases that the edits need

    def module(self, name: str) -> str:
        """The name by which the stub must refer to an imported module."""
        return _alias(name) if name.partition(".")[0] in self.defined_anywhere else name

    def edits(self, node: ast.AST, members: set[str], within: str = "") -> Iterator[tuple[ast.expr | ast.stmt, str]]:
        """Yields nodes, each with its new text.

        `members` are the names in the class whose body has the node. `within` names the class whose heading has it.
        """
        if isinstance(node, ast.Import):
            if (name := node.names[0].name) in self.imports and self.module(name) != name:
                yield node, f"import {name} as {self.module(name)}"
        elif isinstance(node, ast.Attribute) and (name := ast.unparse(node.value)) in self.imports:
            yield node.value, self.module(name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            yield node, self.name(node.id, members, within)
        elif isinstance(node, ast.Name) and node.id in self.imports and node in self.rebound:
            yield node, self.module(node.id)
        elif isinstance(node, ast.ClassDef):
            for part in (*node.decorator_list, *node.bases):
                yield from self.edits(part, set(), node.name)
            for statement in node.body:
                yield from self.edits(statement, _defined_in(node.body))
        else:
            for child in ast.iter_child_nodes(node):
                yield from self.edits(child, members, within)

    def name(self, name: str, members: set[str], within: str) -> str:
        """The spelling that reaches a class or a builtin from here."""
        if name in self.classes and name != within:
            if name not in members:
                return name
            self.added[f"{_alias(name)} = {name}"] = None
            return _alias(name)
        if hasattr(builtins, name) and (name in self.own or name in members):
            module = self.module("builtins")
            if "builtins" not in self.imports:
                self.added["import builtins" if module == "builtins" else f"import builtins as {module}"] = None
            return f"{module}.{name}"
        return name


def without_shadowing(stub: str) -> str:
    try:
        tree = ast.parse(stub)
    except SyntaxError:  # in a plugin's text, which the type checker will report
        return stub
    respelling = _Respelling(tree)
    lines = stub.encode().split(b"\n")  # `ast` counts columns in bytes
    # The last edit goes first, so that the positions of the others stay right.
    edits = sorted(respelling.edits(tree, set()), key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True)
    for node, text in edits:
        line = lines[node.lineno - 1]
        lines[node.lineno - 1] = line[: node.col_offset] + text.encode() + line[node.end_col_offset :]
    # Sphinx runs the file, so an import must precede its uses, and an alias must follow its class.
    imports = "".join(f"{line}\n" for line in respelling.added if line.startswith("import "))
    aliases = "".join(f"{line}\n" for line in respelling.added if not line.startswith("import "))
    return b"\n".join(lines).decode().replace(_FUTURE, _FUTURE + imports, 1) + aliases
