"""Runs a module through its stages: rewriting, analysis, the wrappers' statements, and the module's own code."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from cwrap.analysis import analyse
from cwrap.analysis.surroundings import Conventions
from cwrap.model.errors import Error, Report
from cwrap.model.nodes import Declaration, Module, Node, Option
from cwrap.pipeline.context import Context
from cwrap.pipeline.functions import Function, group
from cwrap.pipeline.lineup import Entry, Lineup
from cwrap.pipeline.loading import crash, run_hook
from cwrap.pipeline.output import Output
from cwrap.pipeline.plan import Plan
from cwrap.pipeline.plugin import Plugin, name_of, overrides
from cwrap.pipeline.wrapper import Wrapper


def make_plan(module: Module, target: str, conventions: Conventions, lineup: Lineup, report: Report) -> Plan:
    """Faults go to `report`; the plan is of use only if there are none."""
    ctx = Context(module, target, conventions, lineup, report)
    ctx.module = module = dataclasses.replace(module, declarations=_rewritten(ctx))
    _refuse_idle_keys(ctx)

    working = _working_on_wrappers(ctx)
    wrappers = []
    for declaration in module.declarations:
        for option in declaration.options:
            if wrapper := _wrap(declaration, option, working, ctx):
                wrappers.append(wrapper)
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
            ctx.editor.spent.update(dict.fromkeys(entry.plugin.keys, entry.name))
    return declarations


def _processed(plugin: Plugin, declarations: Sequence[Declaration], ctx: Context) -> tuple[Declaration, ...]:
    answer = plugin.process_declarations(declarations, ctx)
    result = tuple(answer or ())
    if answer is not declarations and (answer is None or not all(isinstance(each, Declaration) for each in result)):
        raise Error(f"{name_of(plugin)}.process_declarations must return or yield declarations")
    return result


def _working_on_wrappers(ctx: Context) -> list[Entry]:
    used = {name for node in (*_nodes(ctx.module), *ctx.module.types.values()) for name in node.values}

    def is_idle(entry: Entry) -> bool:
        return (
            entry.built_in and entry.name in ctx.lineup.keyed and used.isdisjoint(key.name for key in entry.plugin.keys)
        )

    return [entry for entry in ctx.active if overrides(entry.plugin, "process_option") and not is_idle(entry)]


def _wrap(declaration: Declaration, option: Option, plugins: list[Entry], ctx: Context) -> Wrapper | None:
    report = ctx.report
    errors_before = report.error_count
    try:
        signature = analyse(option, ctx)
        if signature is None:
            return None
        wrapper = Wrapper(declaration, signature, ctx)
    except Exception as error:  # only a value that a plugin has forced on a key can cause one
        if not ctx.editor.blame(option):
            report.add(crash(f"analysing '{option.name}'", error, option.at))
        return None
    for entry in plugins:
        ctx.turn_to(entry)
        try:
            entry.plugin.process_option(option, wrapper)
        except Error as error:
            report.add(error, option.at)
        except Exception as error:
            # Else it only stumbled over an earlier fault.
            if report.error_count == errors_before and not (entry.built_in and ctx.editor.blame(option)):
                report.add(crash(f"the plugin {entry.name}", error, option.at))
            return None
    try:
        wrapper.body.put_in_order()
    except Error as error:
        report.add(error, option.at)
    return wrapper if report.error_count == errors_before else None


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


def _nodes(module: Module) -> Iterator[Node]:
    for declaration in module.declarations:
        for option in declaration.options:
            yield option
            yield from option.arguments


def _refuse_idle_keys(ctx: Context) -> None:
    """A key whose plugin does not serve this target would be dropped in silence."""
    idle = {key for key, entry in ctx.lineup.owners.items() if entry not in ctx.active}
    if not idle:
        return
    for node in _nodes(ctx.module):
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
