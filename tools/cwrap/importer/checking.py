"""Holds a draft to `cwrap check`, and traces each fault back to the rule that caused it."""

from __future__ import annotations

import tempfile
from pathlib import Path

from cwrap.importer.draft import Draft, Owned
from cwrap.importer.questions import BLANK, Question, listed
from cwrap.model.errors import Error, Fault
from cwrap.model.location import Source
from cwrap.workflow.generation import Generation

_UNSAFE = "C is never told"  # how the warnings start that mean a read out of bounds


def _faults(lines: list[Owned], path: Path) -> list[Fault]:
    path.write_text("".join(f"{line.text}\n" for line, _ in lines), encoding="utf-8")
    try:
        return Generation(path).warnings
    except Error as error:
        return error.faults


def _check_once(draft: Draft, path: Path) -> list[Fault] | None:
    """None if that has opened a question, so that the draft has changed."""
    lines, has_changed = draft.lines(path.parent), False
    traced: dict[Fault, list[str]] = {}  # with the functions in which each arises
    for fault in _faults(lines, path):
        if fault.at is None or fault.at.source.path != path:
            if fault.at:  # a file that the draft extends, by way of the temporary folder
                source = Source(fault.at.source.path.resolve(), fault.at.source.text)
                fault = fault._replace(at=fault.at._replace(source=source))
            traced[fault] = []
            continue
        line, function = lines[fault.at.line - 1]
        at = line.origin(fault.at.column) or (function.last_rule if function else None)
        if function and (fault.message.startswith(_UNSAFE) or (at is None and fault.severity == "error")):
            text = f"`cwrap check` says: {fault.message}. What are the arguments?"
            function.questions.append(Question("its arguments", text, {"arguments": [BLANK]}))
            has_changed = True
        elif at or fault.severity == "error":
            message = fault.message if at else f"in the drafted `{line.text.strip()}`: {fault.message}"
            names = traced.setdefault(fault._replace(message=message, at=at), [])
            names += [function.prototype.name] if function else []
    located = [
        each._replace(
            message=f"in {listed(names)}: {each.message}" if names else each.message,
            hint=each.hint or "select less, or change the key",
        )
        for each, names in traced.items()
    ]
    return None if has_changed else located


def check(draft: Draft) -> list[Fault]:
    """Raises for a fault in the rules, and gives the warnings. What is wrong without a rule becomes a question."""
    with tempfile.TemporaryDirectory() as folder:
        while (faults := _check_once(draft, Path(folder).resolve() / "draft.yaml")) is None:
            pass
    if any(each.severity == "error" for each in faults):
        raise Error.of(faults)
    return faults
