"""Lineup: the passes, plugins and families of types that work on one module, in order, and who owns each key."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cwrap.analysis import keys as analysis_keys
from cwrap.lowering.order import AFTER_PLUGINS, BEFORE_PLUGINS
from cwrap.lowering.passes import Pass
from cwrap.model.errors import Report, suggest
from cwrap.model.keys import CORE_KEYS, PLACES, Key, Keys, KeyTable
from cwrap.pipeline.entries import Entry, entry_of
from cwrap.pipeline.ordering import placed
from cwrap.pipeline.plugin import Plugin
from cwrap.types.table import built_in_families

# `before` and `after` may also name a family of types or a step of the analysis. Those add no statements, so each name
# only marks a place, just before the pass that it is listed under.
_MARKS_BEFORE = {
    "Classes": ("Numbers", "Strings", "Aliases", "Enums", "HandleTypes", "TypeEntries"),
    "Dimensions": ("Conditions", "OnlyRegister", "Bindings"),
    "Unpack": ("Parameters",),
    "Lists": ("Arrays",),
    "Handles": ("Ownership",),
}


class _Owner(NamedTuple):
    name: str
    yields: bool  # a plugin may take the key over, so that a new built-in key breaks nobody


def _with_marks(passes: Iterable[Pass]) -> Iterator[Entry]:
    for step in passes:
        yield from (Entry(Pass(name)) for name in _MARKS_BEFORE.get(step.name, ()))
        yield Entry(step)


def _warn_of_misspellings(outside: Sequence[Entry], known: list[str], report: Report) -> None:
    """An unknown name is no error, so that a plugin can cooperate with one that is optional."""
    for entry in outside:
        assert entry.plugin
        for name in (*entry.plugin.before, *entry.plugin.after, *entry.plugin.replaces):
            if name not in known and (hint := suggest(name, known)):
                report.warn(f"{entry.title} refers to {name}, which is not loaded", entry.at, hint)


def _replaced_names(outside: Sequence[Entry], essential: set[str], report: Report) -> set[str]:
    names = set()
    for entry in outside:
        assert entry.plugin
        for name in entry.plugin.replaces:
            if name in essential:
                message = f"{entry.title} cannot replace {name}, which every wrapper needs"
                report.error(message, entry.at, "remove it from `replaces`; a plugin may still take over its keys")
            else:
                names.add(name)
    return names


def _refuse_running_last(outside: Sequence[Entry], last: Sequence[Entry], report: Report) -> None:
    for entry in outside:
        assert entry.plugin
        for name in (late.name for late in last if late.name in entry.plugin.after):
            message = f"{entry.title} cannot run after {name}, which needs the code of all plugins"
            hint = "remove it from `after`; for code after the call, use Phase.CHECK_RESULT or Phase.AFTER_CALL"
            report.error(message, entry.at, hint)


class Lineup:
    def __init__(
        self, shipped: Iterable[Plugin], outside: Sequence[Entry], of_target: Iterable[Pass], report: Report
    ) -> None:
        """`shipped` are the plugins that come with cwrap. They find their places just as the `outside` ones do."""
        shipped_entries = [entry_of(plugin, built_in=True) for plugin in shipped]
        first = placed(shipped_entries, list(_with_marks(BEFORE_PLUGINS)), report)
        last = [Entry(step) for step in (*AFTER_PLUGINS, *of_target)]
        _warn_of_misspellings(outside, [entry.name for entry in (*first, *outside, *last)], report)

        essential = {entry.name for entry in (*first, *last) if entry.step.is_essential}
        replaced = _replaced_names(outside, essential, report)
        first = [entry for entry in first if entry.name not in replaced]
        last = [entry for entry in last if entry.name not in replaced]
        # A plugin that lists its own name under `replaces` means the built-in of that name.
        outside = [
            entry
            for entry in outside
            if entry.name not in replaced or (entry.plugin and entry.name in entry.plugin.replaces)
        ]
        _refuse_running_last(outside, last, report)
        self.entries = placed(outside, first, report) + last
        self.families = [family for family in built_in_families() if family.name not in replaced]

        self.keys: KeyTable = {place: Keys() for place in PLACES}
        self._owners: dict[Key, _Owner] = {}
        self._add_keys(CORE_KEYS, _Owner("the language itself", yields=False))
        self._add_keys(analysis_keys.WITHOUT_PASS, _Owner("analysis", yields=True))
        for family in self.families:
            self._add_keys(family.keys, _Owner(family.name, yields=True))
        for entry in self.entries:
            if entry.built_in:
                self._add_keys(entry.step.keys, _Owner(entry.name, yields=True))
        for entry in self.entries:
            for key in () if entry.built_in else entry.step.keys:
                self._claim(key, entry, report)

    def _add_keys(self, keys: Iterable[Key], owner: _Owner) -> None:
        for key in keys:
            self.keys[key.on][key.name], self._owners[key] = key, owner

    def _claim(self, key: Key, entry: Entry, report: Report) -> None:
        what = f"the {key.on} key '{key.name}'"
        if earlier := self.keys[key.on].get(key.name):
            owner = self._owners[earlier]
            if not owner.yields:
                message = f"both {owner.name} and {entry.name} claim {what}"
                report.error(message, entry.at, "rename the key, or use `replaces`")
                return
            message = f"{entry.title} takes {what} from the built-in {owner.name}"
            report.warn(message, entry.at, "rename the key to use both")
        self._add_keys([key], _Owner(entry.name, yields=False))
