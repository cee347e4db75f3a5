"""Runs the plugins over a module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cwrap.model.errors import Error, Report
from cwrap.model.nodes import Declaration, Module, Node, Option
from cwrap.pipeline.context import Context, run_hook
from cwrap.pipeline.functions import Function, group
from cwrap.pipeline.lineup import Lineup
from cwrap.pipeline.loading import crash
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin, name_of, overrides
from cwrap.pipeline.statements import in_order
from cwrap.pipeline.wrapper import Wrapper


class Abandon(Exception):
    """A plugin has reported faults that leave nothing of this option for the others to work on."""


class Plan(NamedTuple):
    module: Module
    wrappers: list[Wrapper]
    functions: list[Function]
    out: Output


def make_plan(module: Module, target: str, lineup: Lineup, report: Report) -> Plan:
    """Faults go to `report`; the plan is of use only if there are none."""
    ctx = Context(module, target, lineup, report)
    plugins = [entry.plugin for entry in ctx.active]

    declarations: Sequence[Declaration] = module.declarations
    for plugin in plugins:
        try:
            declarations = run_hook(plugin, module.at, _processed, plugin, declarations, ctx)
        except Error as error:
            report.add(error, module.at)
    ctx.module = module = module.replace(declarations=tuple(declarations))
    if len(ctx.active) < len(lineup.entries):
        _refuse_idle_keys(ctx)

    working = [(name_of(plugin), plugin) for plugin in plugins if overrides(plugin, "process_option")]
    planned = (_wrap(each, option, working, ctx) for each in declarations for option in each.options)
    wrappers = [wrapper for wrapper in planned if wrapper]
    functions = group(wrappers, report)

    out = Output(ctx)
    for plugin in plugins:
        out.plugin = name_of(plugin)
        try:
            run_hook(plugin, module.at, plugin.process_module, module, out)
        except Error as error:
            report.add(error, module.at)
    for header in (*ctx.headers, *(name for each in ctx.converters.values() if each for name in each.headers)):
        out.include(header)
    _export(functions, out, report)
    return Plan(module, wrappers, functions, out)


def _processed(plugin: Plugin, declarations: Sequence[Declaration], ctx: Context) -> Sequence[Declaration]:
    answer = plugin.process_declarations(declarations, ctx)
    if answer is declarations:
        return declarations
    result = tuple(answer or ())
    if answer is None or not all(isinstance(each, Declaration) for each in result):
        raise Error(f"{name_of(plugin)}.process_declarations must return or yield declarations")
    return result


def _wrap(declaration: Declaration, option: Option, plugins: list[tuple[str, Plugin]], ctx: Context) -> Wrapper | None:
    wrapper, report = Wrapper(declaration, option, ctx), ctx.report
    errors_before = report.error_count
    for wrapper.plugin, plugin in plugins:
        try:
            plugin.process_option(option, wrapper)
        except Abandon:
            return None
        except Error as error:
            report.add(error, option.at)
        except Exception as error:
            if report.error_count == errors_before:  # else it only stumbled over the earlier fault
                report.add(crash(f"the plugin {wrapper.plugin}", error, option.at))
            return None
    try:
        wrapper.statements = in_order(wrapper.statements)
    except Error as error:
        report.add(error, option.at)
    return wrapper if report.error_count == errors_before else None


def _nodes(module: Module) -> Iterator[Node]:
    for declaration in module.declarations:
        for option in declaration.options:
            yield option
            yield from option.arguments


def _refuse_idle_keys(ctx: Context) -> None:
    """A key whose plugin does not serve this target would be dropped in silence."""
    idle = {key for key, entry in ctx.lineup.owners.items() if entry not in ctx.active}
    for node in _nodes(ctx.module) if idle else ():
        for name, value in node.values.items():
            if node.keys.get(name) in idle and value is not False:
                ctx.report.add(unsupported(f"`{name}`", ctx.target), node.where(name))


def unsupported(what: str, target: str) -> Error:
    return Error(f"the {target} target cannot express {what}", hint="leave the function out with `targets: [cpython]`")


def _export(functions: list[Function], out: Output, report: Report) -> None:
    names: set[str] = set()
    for function in functions:
        at = function.wrappers[0].option.where("python_name")
        try:
            if function.owner is None and function.name not in names:
                out.export(function.name, at)
                names.add(function.name)
            elif not function.name.isidentifier():
                out.export(function.name, at)
        except Error as error:
            report.add(error)
