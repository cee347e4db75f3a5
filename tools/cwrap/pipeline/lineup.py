"""Puts plugins in order, and settles who owns each key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from cwrap.model.errors import Error, Report, suggest
from cwrap.model.keys import CORE_KEYS, PLACES, Key, KeyTable
from cwrap.model.location import Location
from cwrap.pipeline.plugin import Plugin, name_of


class Entry(NamedTuple):
    plugin: Plugin
    built_in: bool
    at: Location | None = None  # the line of `plugins:` that names it


class Lineup:
    def __init__(self, first: Sequence[Entry], outside: Sequence[Entry], last: Sequence[Entry], report: Report) -> None:
        """The built-in plugins keep their order, and those in `last` stay after everybody's."""
        entries = [*first, *outside, *last]
        replaced = {name for entry in entries for name in entry.plugin.replaces}
        known = [name_of(entry.plugin) for entry in entries]
        for plugin, _, at in entries:
            for name in (*plugin.before, *plugin.after, *plugin.replaces):
                if name not in known and (hint := suggest(name, known)):
                    report.warn(f"the plugin {name_of(plugin)} refers to {name}, which is not loaded", at, hint)
        kept = [e for e in entries if name_of(e.plugin) not in replaced or name_of(e.plugin) in e.plugin.replaces]
        others = [entry for entry in _ordered(kept) if not entry.built_in]
        self.entries = _placed(others, [e for e in first if e in kept], report) + [e for e in last if e in kept]
        self.keys: KeyTable = {place: {key.name: key for key in CORE_KEYS if key.on == place} for place in PLACES}
        self.owners: dict[Key, Entry] = {}
        for entry in sorted(self.entries, key=lambda entry: not entry.built_in):
            for key in entry.plugin.keys:
                self._claim(key, entry, report)

    def _claim(self, key: Key, entry: Entry, report: Report) -> None:
        name, what = name_of(entry.plugin), f"the {key.on} key '{key.name}'"
        if earlier := self.keys[key.on].get(key.name):
            owner = self.owners.get(earlier)
            if owner is None or not owner.built_in:
                other = name_of(owner.plugin) if owner else "the language itself"
                report.error(f"both {other} and {name} claim {what}", entry.at, "rename the key, or use `replaces`")
                return
            message = f"the plugin {name} takes {what} from the built-in {name_of(owner.plugin)}"
            report.warn(message, entry.at, "rename the key to use both")
        self.keys[key.on][key.name] = key
        self.owners[key] = entry


def _precedes(first: Plugin, second: Plugin) -> bool:
    return name_of(second) in first.before or name_of(first) in second.after


def _placed(others: list[Entry], built_in: list[Entry], report: Report) -> list[Entry]:
    """Puts each of `others`, which are in order among themselves, as late among the built-in ones as it may go."""
    names = [name_of(entry.plugin) for entry in built_in]
    places = [len(names)] * len(others)
    for number, (plugin, _, _) in reversed(list(enumerate(others))):
        bounds = [names.index(name) for name in plugin.before if name in names]
        bounds += [places[later] for later in range(number + 1, len(others)) if _precedes(plugin, others[later].plugin)]
        places[number] = min(bounds, default=len(names))
    for number, (plugin, _, at) in enumerate(others):
        bounds = [names.index(name) + 1 for name in plugin.after if name in names]
        bounds += [places[earlier] for earlier in range(number) if _precedes(others[earlier].plugin, plugin)]
        if (earliest := max(bounds, default=0)) > places[number]:
            wish = f"before {names[places[number]]} and after {names[earliest - 1]}"
            hint = "the built-in plugins keep their order, so its `before` is ignored"
            report.warn(f"the plugin {name_of(plugin)} cannot run {wish}", at, hint)
            places[number] = earliest
    ranked = [*zip(places, others, strict=True), *enumerate(built_in)]
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])]


def _ordered(entries: list[Entry]) -> list[Entry]:
    """The given order, except that a plugin moves up to just before any that must follow it."""

    constrained = any(entry.plugin.before or entry.plugin.after for entry in entries)
    done: list[Entry] = []

    def visit(entry: Entry, waiting: tuple[Entry, ...]) -> None:
        if entry in waiting:
            names = " -> ".join(name_of(each.plugin) for each in (*waiting[waiting.index(entry) :], entry))
            raise Error(f"the plugins' `before` and `after` form a cycle: {names}", entry.at, "drop one of them")
        if entry not in done:
            for other in entries if constrained else ():
                if other is not entry and _precedes(other.plugin, entry.plugin):
                    visit(other, (*waiting, entry))
            done.append(entry)

    for entry in entries:
        visit(entry, ())
    return done
