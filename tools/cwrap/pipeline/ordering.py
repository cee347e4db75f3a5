"""Gives each plugin its place in a list that is already in order, by its `before` and `after`.

The list itself never moves. A plugin goes as late as it may, and plugins with no wishes about each other keep the order
in which they were given.
"""

from __future__ import annotations

import graphlib
from collections.abc import Sequence

from cwrap.model.errors import Error, Report
from cwrap.pipeline.entries import Entry


def _before(entry: Entry) -> Sequence[str]:
    return entry.plugin.before if entry.plugin else ()


def _after(entry: Entry) -> Sequence[str]:
    return entry.plugin.after if entry.plugin else ()


def _precedes(first: Entry, second: Entry) -> bool:
    return first is not second and (second.name in _before(first) or first.name in _after(second))


def _in_order(plugins: Sequence[Entry]) -> list[Entry]:
    """The given order, except that a plugin moves up to before any that must follow it."""
    predecessors = {entry: [other for other in plugins if _precedes(other, entry)] for entry in plugins}
    try:
        some_order = list(graphlib.TopologicalSorter(predecessors).static_order())
    except graphlib.CycleError as error:
        cycle: list[Entry] = error.args[1]
        names = " -> ".join(entry.name for entry in cycle)
        raise Error(
            f"the plugins' `before` and `after` form a cycle: {names}", cycle[0].at, "drop one of them"
        ) from None
    # Each moves up to the position of the first plugin that waits for it. `depth` keeps it ahead of that one.
    position = {entry: number for number, entry in enumerate(plugins)}
    due, depth = dict(position), dict.fromkeys(plugins, 0)
    for entry in reversed(some_order):
        for earlier in predecessors[entry]:
            due[earlier], depth[earlier] = min(due[earlier], due[entry]), max(depth[earlier], depth[entry] + 1)
    return sorted(plugins, key=lambda entry: (due[entry], -depth[entry], position[entry]))


def _latest_places(plugins: list[Entry], names: list[str]) -> list[int]:
    """For each plugin, the position of the first of `names` that it, or a plugin that follows it, must precede."""
    places = [len(names)] * len(plugins)
    for number, entry in reversed(list(enumerate(plugins))):
        bounds = [names.index(name) for name in _before(entry) if name in names]
        bounds += [places[later] for later in range(number + 1, len(plugins)) if _precedes(entry, plugins[later])]
        places[number] = min(bounds, default=len(names))
    return places


def placed(plugins: Sequence[Entry], fixed: Sequence[Entry], report: Report) -> list[Entry]:
    """Merges the `plugins` into the `fixed` entries. A wish that cannot be met is reported."""
    ordered, names = _in_order(plugins), [entry.name for entry in fixed]
    places = _latest_places(ordered, names)
    for number, entry in enumerate(ordered):
        bounds = [names.index(name) + 1 for name in _after(entry) if name in names]
        bounds += [places[earlier] for earlier in range(number) if _precedes(ordered[earlier], entry)]
        earliest = max(bounds, default=0)
        if earliest > places[number]:
            wish = f"before {names[places[number]]} and after {names[earliest - 1]}"
            hint = "the built-in plugins keep their order, so remove one of the two from `before` or `after`"
            report.error(f"the plugin {entry.name} cannot run {wish}", entry.at, hint)
            places[number] = earliest
    merged: list[Entry] = []
    for position in range(len(fixed) + 1):
        merged += [entry for entry, place in zip(ordered, places, strict=True) if place == position]
        merged += fixed[position : position + 1]
    return merged
