"""Runs a module through its stages: rewriting, analysis, the wrappers' statements, and the module's own code."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from cwrap.analysis.surroundings import Conventions
from cwrap.model.errors import Error, Report
from cwrap.model.nodes import Declaration, Module
from cwrap.pipeline.context import Context
from cwrap.pipeline.functions import Function, group
from cwrap.pipeline.lineup import Lineup
from cwrap.pipeline.loading import run_hook
from cwrap.pipeline.output import Output
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.plugin import Plugin, name_of
from cwrap.pipeline.wrapper import Wrapper
from cwrap.pipeline.wrapping import make_wrappers, nodes_of


def make_plan(module: Module, target: str, conventions: Conventions, lineup: Lineup, report: Report) -> Plan:
    """Faults go to `report`; the plan is of use only if there are none."""
    ctx = Context(module, target, conventions, lineup, report)
    ctx.module = module = dataclasses.replace(module, declarations=_rewritten(ctx))
    _refuse_idle_keys(ctx)

    wrappers = make_wrappers(ctx)
    functions = group(wrappers, ctx)

    out = _module_output(wrappers, ctx)
    _export(functions, out, report)
    if (named_by_macros := out.names_in_macros()) is not None:
        for wrapper in wrappers:
            wrapper.body.drop_unwanted(named_by_macros)
    return Plan(module, wrappers, functions, out)


def _rewritten(ctx: Context) -> tuple[Declaration, ...]:
    declarations = ctx.module.declarations
    for entry in ctx.active:
        ctx.turn_to(entry)
        try:
            declarations = run_hook(entry.plugin, ctx.module.at, _processed, entry.plugin, declarations, ctx)
        except Error as error:
            ctx.report.add(error, ctx.module.at)
        if entry.built_in and entry.name in ctx.lineup.rewriting:
            ctx.editor.applied_keys.update(dict.fromkeys(entry.plugin.keys, entry.name))
    return declarations


def _processed(plugin: Plugin, declarations: Sequence[Declaration], ctx: Context) -> tuple[Declaration, ...]:
    answer = plugin.process_declarations(declarations, ctx)
    result = tuple(answer or ())
    if answer is not declarations and (answer is None or not all(isinstance(each, Declaration) for each in result)):
        raise Error(f"{name_of(plugin)}.process_declarations must return or yield declarations")
    return result


def _module_output(wrappers: list[Wrapper], ctx: Context) -> Output:
    module, out = ctx.module, Output(ctx, tuple(wrapper.signature for wrapper in wrappers))
    for entry in ctx.active:
        ctx.turn_to(entry)
        try:
            run_hook(entry.plugin, module.at, entry.plugin.process_module, module, out)
        except Error as error:
            ctx.report.add(error, module.at)
    for header in ctx.headers:
        out.include(header)
    for kind in filter(None, ctx.kinds.known.values()):
        for header in kind.headers:
            out.include(header)
    return out


def _refuse_idle_keys(ctx: Context) -> None:
    """A key whose plugin does not serve this target would be dropped in silence."""
    idle = {key for key, entry in ctx.lineup.owners.items() if entry not in ctx.active}
    if not idle:
        return
    for node in nodes_of(ctx.module):
        for name, value in node.values.items():
            if node.keys.get(name) in idle and value is not False:
                ctx.report.add(unsupported(f"`{name}`", ctx.target), node.where(name))


def unsupported(what: str, target: str) -> Error:
    return Error(f"the {target} target cannot express {what}", hint="leave the function out with `targets: [cpython]`")


def _export(functions: list[Function], out: Output, report: Report) -> None:
    names: set[str] = set()
    for function in functions:
        at = function.wrappers[0].signature.option.where("python_name")
        try:
            if function.owner is None and function.name not in names:
                out.export(function.name, at)
                names.add(function.name)
            elif not function.name.isidentifier():
                out.export(function.name, at)
        except Error as error:
            report.add(error)
