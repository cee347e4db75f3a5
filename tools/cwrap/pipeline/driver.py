"""Runs the lineup over a module: it rewrites the declarations, lowers each overload, and then finishes the module."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from cwrap.analysis.analyse import analyse
from cwrap.analysis.scope import Conventions
from cwrap.headers.c_names import CNames
from cwrap.lowering.compilation import Compilation
from cwrap.lowering.functions import Function, group
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.errors import Error, Report
from cwrap.model.nodes import Declaration, Module, Option
from cwrap.model.targets import unsupported
from cwrap.pipeline.entries import Entry
from cwrap.pipeline.lineup import Lineup
from cwrap.pipeline.loading import crash
from cwrap.pipeline.plan import Plan
from cwrap.reader.edits import Editor
from cwrap.types.table import TypeTable


def make_plan(module: Module, target: str, conventions: Conventions, lineup: Lineup, report: Report) -> Plan:
    """Every fault goes to the `report`, so that one run shows them all. The plan is of use only if there are none."""
    active = [entry for entry in lineup.entries if entry.step.targets is None or target in entry.step.targets]
    idle_keys = {key for entry in lineup.entries if entry not in active for key in entry.step.keys}
    families, c_names, editor = list(lineup.families), CNames(), Editor(lineup.keys)
    types = TypeTable(module.types, families, c_names, report, editor.arguments)
    ctx = Compilation(module, conventions, types, c_names, report, target, editor, idle_keys)
    families += filter(None, (entry.type_family(ctx) for entry in active))

    ctx.module = replace(module, declarations=_rewritten(active, ctx))
    _refuse_idle_keys(ctx)
    wrappers = _lowered(active, ctx)
    functions = group(wrappers, ctx)
    out = _finished(active, wrappers, ctx)
    _export(functions, out, report)
    if (named_by_macros := out.names_in_macros()) is not None:
        for wrapper in wrappers:
            wrapper.drop_unused(named_by_macros)
    return Plan(ctx.module, wrappers, functions, out, [entry for entry in active if not entry.built_in])


@contextmanager
def _running(entry: Entry, ctx: Compilation) -> Iterator[None]:
    """Signs what an entry does to the module with its name, and reports what it raises."""
    ctx.editor.author = entry.name
    try:
        yield
    except Error as error:
        ctx.report.add(error, ctx.module.at)
    except Exception as error:
        ctx.report.add(crash(entry.title, error, ctx.module.at))


def _rewritten(entries: list[Entry], ctx: Compilation) -> tuple[Declaration, ...]:
    """Lets each entry rewrite the declarations.

    A built-in such as Dtypes applies its keys by rewriting. A later plugin may add a function that has those keys, so
    such built-ins run again after it, and after a pass that adds arguments. They leave alone what they have
    already rewritten.
    """
    declarations = ctx.module.declarations
    appliers: list[Entry] = []
    for entry in entries:
        if not entry.step.rewrite:
            continue
        before, declarations = declarations, _rewritten_by(entry, declarations, ctx)
        if not entry.built_in or (entry.step.adds_arguments and declarations != before):
            for applier in appliers:
                declarations = _rewritten_by(applier, declarations, ctx)
        if entry.built_in and (keys := [key for key in entry.step.keys if key.on != "module"]):
            appliers.append(entry)
            ctx.editor.applied_keys.update(dict.fromkeys(keys, entry.name))
    return declarations


def _rewritten_by(entry: Entry, declarations: tuple[Declaration, ...], ctx: Compilation) -> tuple[Declaration, ...]:
    assert entry.step.rewrite
    with _running(entry, ctx):
        return tuple(entry.step.rewrite(declarations, ctx))
    return declarations  # the entry has raised


def _refuse_idle_keys(ctx: Compilation) -> None:
    """A key whose pass or plugin does not serve this target would be dropped in silence."""
    for option in ctx.module.options if ctx.idle_keys else ():
        for node in (option, *option.arguments):
            for name, value in node.values.items():
                if node.keys.get(name) in ctx.idle_keys and value is not False:
                    ctx.report.add(unsupported(f"`{name}`", ctx.target), node.where(name))


def _lowered(entries: list[Entry], ctx: Compilation) -> list[WrapperBuilder]:
    """Builds a wrapper for each overload. One with an error is reported and left out."""
    lowering = [entry for entry in entries if entry.step.lower]
    overloads = ((declaration, option) for declaration in ctx.module.declarations for option in declaration.options)
    return list(filter(None, (_lower(declaration, option, lowering, ctx) for declaration, option in overloads)))


def _lower(declaration: Declaration, option: Option, entries: list[Entry], ctx: Compilation) -> WrapperBuilder | None:
    report, errors_before = ctx.report, ctx.report.error_count
    try:
        signature = analyse(option, ctx)
        if signature is None:
            return None
        wrapper = WrapperBuilder(declaration, signature, ctx)
    except Exception as error:  # only a value that a plugin has forced on a node can cause one
        report.add(crash(f"analysing '{option.name}'", error, option.at))
        return None
    # The passes go on after a fault, to find further ones.
    for entry in entries:
        assert entry.step.lower
        ctx.editor.author = entry.name
        try:
            entry.step.lower(wrapper)
        except Error as error:
            report.add(error, option.at)
        except Exception as error:
            if report.error_count == errors_before:  # otherwise it has only stumbled over the earlier fault
                report.add(crash(entry.title, error, option.at))
            return None
    return wrapper if report.error_count == errors_before else None


def _finished(entries: list[Entry], wrappers: list[WrapperBuilder], ctx: Compilation) -> ModuleBuilder:
    out = ModuleBuilder(wrappers, ctx)
    for entry in entries:
        if entry.step.finish:
            with _running(entry, ctx):
                entry.step.finish(out)
    for header in ctx.runtime_headers:
        out.include(header)
    for resolved in filter(None, ctx.types.resolved.values()):
        for header in resolved.headers:
            out.include(header)
    return out


def _export(functions: list[Function], out: ModuleBuilder, report: Report) -> None:
    """Claims each function's name in the module. A method's name is only checked, as is one that is declared twice."""
    names: set[str] = set()
    for function in functions:
        is_new = function.owner is None and function.name not in names
        if is_new or not function.name.isidentifier():
            with report.collecting():
                out.export(function.name, function.wrappers[0].option.where("python_name"))
        if is_new:
            names.add(function.name)
