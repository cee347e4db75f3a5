"""Puts plugins in order, and settles who owns each key."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from cwrap.model.errors import Error, Report, suggest
from cwrap.model.keys import CORE_KEYS, PLACES, Key, Keys, KeyTable
from cwrap.model.location import Location
from cwrap.pipeline.plugin import Plugin, name_of


class Entry(NamedTuple):
    plugin: Plugin
    name: str
    built_in: bool = False
    at: Location | None = None  # the line of `plugins:` that names it


class BuiltIns(NamedTuple):
    """They keep their order, whatever other plugins ask."""

    first: Sequence[type[Plugin]]
    last: Sequence[type[Plugin]]  # these stay after everybody's
    essential: Collection[str]  # these cannot be replaced
    rewriting: Collection[str]  # the keys of these mean nothing once they have run
    keyed: Collection[str]  # these add nothing to a wrapper unless the module uses one of their keys


def _replaced(outside: Sequence[Entry], essential: Collection[str], report: Report) -> set[str]:
    names = set()
    for entry in outside:
        for name in entry.plugin.replaces:
            if name in essential:
                message = f"the plugin {entry.name} cannot replace {name}, which every wrapper needs"
                report.error(message, entry.at, "remove it from `replaces`; a plugin may still take over its keys")
            else:
                names.add(name)
    return names


class Lineup:
    def __init__(self, built_ins: BuiltIns, outside: Sequence[Entry], report: Report) -> None:
        first = [Entry(each(), each.__name__, built_in=True) for each in built_ins.first]
        last = [Entry(each(), each.__name__, built_in=True) for each in built_ins.last]
        known = [entry.name for entry in (*first, *outside, *last)]
        for entry in outside:
            for name in (*entry.plugin.before, *entry.plugin.after, *entry.plugin.replaces):
                if name not in known and (hint := suggest(name, known)):
                    report.warn(f"the plugin {entry.name} refers to {name}, which is not loaded", entry.at, hint)
        replaced = _replaced(outside, built_ins.essential, report)
        first = [each for each in first if each.name not in replaced]
        last = [each for each in last if each.name not in replaced]
        # One that replaces its own name means the built-in of that name.
        outside = [each for each in outside if each.name not in replaced or each.name in each.plugin.replaces]
        others = [entry for entry in _ordered([*first, *outside, *last]) if not entry.built_in]
        _refuse_running_last(others, last, report)
        self.entries = _placed(others, first, report) + last
        self.rewriting, self.keyed = built_ins.rewriting, built_ins.keyed
        self.keys: KeyTable = {place: Keys() for place in PLACES}
        for key in CORE_KEYS:
            self.keys[key.on][key.name] = key
        self.owners: dict[Key, Entry] = {}
        for entry in sorted(self.entries, key=lambda entry: not entry.built_in):
            for key in entry.plugin.keys:
                self._claim(key, entry, report)

    def _claim(self, key: Key, entry: Entry, report: Report) -> None:
        name, what = entry.name, f"the {key.on} key '{key.name}'"
        if earlier := self.keys[key.on].get(key.name):
            owner = self.owners.get(earlier)
            if owner is None or not owner.built_in:
                other = owner.name if owner else "the language itself"
                report.error(f"both {other} and {name} claim {what}", entry.at, "rename the key, or use `replaces`")
                return
            message = f"the plugin {name} takes {what} from the built-in {owner.name}"
            report.warn(message, entry.at, "rename the key to use both")
        self.keys[key.on][key.name] = key
        self.owners[key] = entry


def _precedes(first: Plugin, second: Plugin) -> bool:
    return name_of(second) in first.before or name_of(first) in second.after


def _refuse_running_last(others: list[Entry], last: list[Entry], report: Report) -> None:
    for entry in others:
        for name in [each.name for each in last if each.name in entry.plugin.after]:
            message = f"the plugin {entry.name} cannot run after {name}, which needs the code of all plugins"
            hint = "remove it from `after`; for code after the call, use Phase.CHECK_RESULT or Phase.AFTER_CALL"
            report.error(message, entry.at, hint)


def _latest_places(others: list[Entry], names: list[str]) -> list[int]:
    """For each, the position of the first built-in that it, or a plugin that follows it, must precede."""
    places = [len(names)] * len(others)
    for number in reversed(range(len(others))):
        plugin = others[number].plugin
        bounds = [names.index(name) for name in plugin.before if name in names]
        bounds += [places[later] for later in range(number + 1, len(others)) if _precedes(plugin, others[later].plugin)]
        places[number] = min(bounds, default=len(names))
    return places


def _placed(others: list[Entry], built_in: list[Entry], report: Report) -> list[Entry]:
    """Puts each of `others`, which are in order among themselves, as late among the built-in ones as it may go."""
    names = [entry.name for entry in built_in]
    places = _latest_places(others, names)
    for number, entry in enumerate(others):
        bounds = [names.index(name) + 1 for name in entry.plugin.after if name in names]
        bounds += [places[earlier] for earlier in range(number) if _precedes(others[earlier].plugin, entry.plugin)]
        earliest = max(bounds, default=0)
        if earliest > places[number]:
            wish = f"before {names[places[number]]} and after {names[earliest - 1]}"
            hint = "the built-in plugins keep their order, so remove one of the two from `before` or `after`"
            report.error(f"the plugin {entry.name} cannot run {wish}", entry.at, hint)
            places[number] = earliest
    merged = []
    for position in range(len(built_in) + 1):
        merged += [entry for entry, place in zip(others, places, strict=True) if place == position]
        merged += built_in[position : position + 1]
    return merged


def _ordered(entries: list[Entry]) -> list[Entry]:
    """The given order, except that a plugin moves up to just before any that must follow it."""

    if not any(entry.plugin.before or entry.plugin.after for entry in entries):
        return entries
    done: list[Entry] = []

    def visit(entry: Entry, waiting: tuple[Entry, ...]) -> None:
        if entry in waiting:
            names = " -> ".join(each.name for each in (*waiting[waiting.index(entry) :], entry))
            raise Error(f"the plugins' `before` and `after` form a cycle: {names}", entry.at, "drop one of them")
        if entry not in done:
            for other in entries:
                if other is not entry and _precedes(other.plugin, entry.plugin):
                    visit(other, (*waiting, entry))
            done.append(entry)

    for entry in entries:
        visit(entry, ())
    return done
