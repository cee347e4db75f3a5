"""Runs `cwrap check` on a draft, and traces each fault back to the rule that caused it."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from cwrap.importer.drafting.functions import DraftedFunction
from cwrap.importer.drafting.questions import BLANK, Question, question_about, short_list
from cwrap.importer.output.draft import Draft, OwnedLine
from cwrap.importer.output.yaml_text import Line
from cwrap.model.errors import Error, Fault
from cwrap.model.location import Source
from cwrap.workflow.generation import Generation

# Where cwrap has no safe default, its hint offers one of these keys. The rules are then incomplete, not wrong.
_OPEN_CHOICE = re.compile(r"`(any_length): true`|`(keep_alive): false`")


def _faults(lines: list[OwnedLine], path: Path) -> list[Fault]:
    """Writes the lines to a scratch file, and returns the errors and warnings of generating it."""
    path.write_text("".join(f"{line.text}\n" for line, _ in lines), encoding="utf-8")
    try:
        return Generation(path).warnings
    except Error as error:
        return error.faults


def _as_question(fault: Fault, function: DraftedFunction, line: Line, is_from_rule: bool) -> Question | None:
    """Turns an error into a question, unless it is a rule's mistake, which the user must mend."""
    choice = _OPEN_CHOICE.search(fault.hint or "")
    if fault.severity != "error" or (is_from_rule and not choice):
        return None
    report = f"`cwrap check` says: {fault.message}."
    if choice and (parameter := function.parameter_on(line)):
        return question_about(parameter, f"{report} Its hint: {fault.hint}.", {choice[1] or choice[2]: BLANK})
    return Question("its arguments", f"{report} What are the arguments?", {"arguments": [BLANK]})


def _check_once(draft: Draft, path: Path) -> list[Fault] | None:
    """Returns the faults, located in the rules. None if one became a question, so that the draft has changed."""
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
        if function and (question := _as_question(fault, function, line, at is not None)):
            function.questions.append(question)
            has_changed = True
        elif at or fault.severity == "error":
            message = fault.message if at else f"in the drafted `{line.text.strip()}`: {fault.message}"
            names = traced.setdefault(fault._replace(message=message, at=at), [])
            names += [function.prototype.name] if function else []
    located = [
        fault._replace(
            message=f"in {short_list(names)}: {fault.message}" if names else fault.message,
            hint=fault.hint or "select less, or change the key",
        )
        for fault, names in traced.items()
    ]
    return None if has_changed else located


def check(draft: Draft) -> list[Fault]:
    """Raises for an error in the rules, and returns the warnings. An error that no rule caused becomes a question."""
    with tempfile.TemporaryDirectory() as folder:
        while (faults := _check_once(draft, Path(folder).resolve() / "draft.yaml")) is None:
            pass
    if any(fault.severity == "error" for fault in faults):
        raise Error.of(faults)
    return faults
