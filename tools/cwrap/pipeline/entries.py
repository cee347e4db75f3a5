"""Entry: one pass or one plugin in the lineup. A plugin's hooks are adapted here, so the driver sees only passes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from cwrap.lowering.compilation import Compilation
from cwrap.lowering.module_builder import ModuleBuilder
from cwrap.lowering.passes import Pass
from cwrap.lowering.wrapper import WrapperBuilder
from cwrap.model.ctype import CType
from cwrap.model.errors import Error
from cwrap.model.location import Location
from cwrap.model.nodes import Declaration
from cwrap.pipeline.context import Context
from cwrap.pipeline.loading import crash
from cwrap.pipeline.output import Output
from cwrap.pipeline.plugin import Plugin, name_of, overrides
from cwrap.pipeline.wrapper import Wrapper
from cwrap.types.custom import Type
from cwrap.types.table import Family, TypeTable


@dataclass(frozen=True, eq=False)
class Entry:
    step: Pass
    plugin: Plugin | None = None
    built_in: bool = True
    at: Location | None = None  # the line of `plugins:` that names it

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def title(self) -> str:
        """What a message calls it."""
        return f"the {'plugin' if self.plugin else 'pass'} {self.name}"

    def type_family(self, ctx: Compilation) -> Family | None:
        """A plugin's `get_type`, in the form in which the table of types asks for it."""
        plugin = self.plugin
        if plugin is None or not overrides(plugin, "get_type"):
            return None

        def resolve(ctype: CType, types: TypeTable) -> Type | None:
            try:
                return plugin.get_type(ctype, Context(ctx, self.at))
            except Error:
                raise
            except Exception as error:
                raise crash(self.title, error, None) from None

        return Family(self.name, resolve, self.step.keys, self.built_in, self.at)


def entry_of(plugin: Plugin, built_in: bool = False, at: Location | None = None) -> Entry:
    def rewrite(declarations: Sequence[Declaration], ctx: Compilation) -> Sequence[Declaration]:
        answer = plugin.process_declarations(declarations, Context(ctx, at))
        rewritten = tuple(answer or ())
        if answer is None or not all(isinstance(item, Declaration) for item in rewritten):
            hint = "pass on those that it was given, and make new ones with `replace` or `ctx.function`"
            raise Error(f"{name_of(plugin)}.process_declarations must return or yield declarations", at, hint)
        return rewritten

    def lower(wrapper: WrapperBuilder) -> None:
        plugin.process_option(wrapper.option, Wrapper(wrapper))

    def finish(out: ModuleBuilder) -> None:
        plugin.process_module(out.module, Output(out, at))

    step = Pass(
        name_of(plugin),
        tuple(plugin.keys),
        rewrite=rewrite if overrides(plugin, "process_declarations") else None,
        lower=lower if overrides(plugin, "process_option") else None,
        finish=finish if overrides(plugin, "process_module") else None,
        targets=plugin.targets,
    )
    return Entry(step, plugin, built_in, at)
