"""Analyses each overload, and lets the plugins add the statements of its wrapper."""

from __future__ import annotations

from collections.abc import Iterator

from cwrap.analysis import analyse
from cwrap.model.errors import Error, Report
from cwrap.model.nodes import Declaration, Module, Node, Option
from cwrap.pipeline.context import Context
from cwrap.pipeline.lineup import Entry
from cwrap.pipeline.loading import crash
from cwrap.pipeline.plugin import overrides
from cwrap.pipeline.wrapper import Wrapper

# Code that runs this many times in a row stays in the processor's caches.
BATCH_SIZE = 64
_FINISHED = object()


class _Draft:
    """One overload on its way to a wrapper."""

    def __init__(self, declaration: Declaration, option: Option, plugins: list[Entry], ctx: Context) -> None:
        self.wrapper: Wrapper | None = None
        self.has_fault = False
        self.steps = self._steps(declaration, option, plugins, ctx)

    def _steps(self, declaration: Declaration, option: Option, plugins: list[Entry], ctx: Context) -> Iterator[None]:
        report = ctx.report
        try:
            signature = yield from analyse(option, ctx)
            if signature is None:
                return
            wrapper = Wrapper(declaration, signature, ctx)
        except Exception as error:  # only a value that a plugin has forced on a node can cause one
            report.add(crash(f"analysing '{option.name}'", error, option.at))
            return
        for entry in plugins:
            yield
            ctx.turn_to(entry)
            errors_before = report.error_count
            try:
                entry.plugin.process_option(option, wrapper)
            except Error as error:
                report.add(error, option.at)
            except Exception as error:
                only_stumbled = self.has_fault or report.error_count > errors_before
                if not only_stumbled:
                    report.add(crash(f"the plugin {entry.name}", error, option.at))
                return
        yield
        try:
            wrapper.body.put_in_order()
        except Error as error:
            report.add(error, option.at)
        self.wrapper = wrapper


def make_wrappers(ctx: Context) -> list[Wrapper]:
    """Builds a wrapper for each overload. One with an error is reported and left out."""
    plugins = _working_on_wrappers(ctx)
    overloads = [(declaration, option) for declaration in ctx.module.declarations for option in declaration.options]
    # Other plugins may count on one wrapper being finished before the next is begun.
    size = BATCH_SIZE if all(entry.built_in for entry in ctx.active) else 1
    wrappers = []
    for start in range(0, len(overloads), size):
        drafts = [_Draft(declaration, option, plugins, ctx) for declaration, option in overloads[start : start + size]]
        _take_turns(drafts, ctx.report)
        wrappers += [draft.wrapper for draft in drafts if draft.wrapper and not draft.has_fault]
    return wrappers


def _take_turns(drafts: list[_Draft], report: Report) -> None:
    while drafts:
        unfinished = []
        for draft in drafts:
            errors_before = report.error_count
            if next(draft.steps, _FINISHED) is not _FINISHED:
                unfinished.append(draft)
            if report.error_count > errors_before:
                draft.has_fault = True
        drafts = unfinished


def nodes_of(module: Module) -> Iterator[Node]:
    for declaration in module.declarations:
        for option in declaration.options:
            yield option
            yield from option.arguments


def _working_on_wrappers(ctx: Context) -> list[Entry]:
    used = {name for node in (*nodes_of(ctx.module), *ctx.module.types.values()) for name in node.values}

    def is_idle(entry: Entry) -> bool:
        return (
            entry.built_in and entry.name in ctx.lineup.keyed and used.isdisjoint(key.name for key in entry.plugin.keys)
        )

    return [entry for entry in ctx.active if overrides(entry.plugin, "process_option") and not is_idle(entry)]
