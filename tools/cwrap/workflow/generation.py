"""Generation: the whole way from a declaration file to generated text, in memory.

It joins the reader, the pipeline and a target:

    Generation(Path("kernels.yaml"), "cpython").files     # {"kernels.cpp": "...", "kernels.pyi": "..."}

A build may then learn more about the headers from the compiler. It revises the Generation with `respell`,
`replace_headers` or `set_has_state`, and the text is printed again.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import nullcontext
from functools import cached_property
from pathlib import Path, PurePosixPath

from cwrap.lowering.module_builder import ExtraFile, Include
from cwrap.model.errors import Error, Report
from cwrap.model.garbage import without_garbage_collection
from cwrap.model.keys import KeyTable
from cwrap.model.location import Text
from cwrap.model.renaming import with_respelled_names
from cwrap.pipeline.driver import make_plan
from cwrap.pipeline.entries import Entry, entry_of
from cwrap.pipeline.lineup import Lineup
from cwrap.pipeline.loading import PluginLoader, instantiate
from cwrap.pipeline.plugin import Plugin
from cwrap.plugins import SHIPPED
from cwrap.reader.documents import read_documents
from cwrap.reader.modules import build_module
from cwrap.targets import get_target
from cwrap.targets.base import Target
from cwrap.targets.launchers import launcher_sources
from cwrap.targets.listing import Listing


def _lineup(
    specs: Iterable[str], given: Iterable[object], target: Target, loader: PluginLoader, report: Report
) -> Lineup:
    """Lines up the shipped plugins, then those that `specs` name, as in `file.py:Class`, then the `given` objects."""
    named: dict[type[Plugin], Entry] = {}  # two files of one module may both name a plugin
    errors_before = report.error_count
    for spec in specs:
        try:
            plugin = loader.load(spec)
            if plugin not in named:
                at = spec.at if isinstance(spec, Text) else None  # one from a command line has no place
                named[plugin] = entry_of(instantiate(plugin, at), at=at)
        except Error as error:
            report.add(error)
    if report.error_count > errors_before:  # without the plugin, each of its keys would be a fault too
        report.raise_errors()
    passed = [instantiate(plugin, None) for plugin in given]
    outside = [*named.values(), *map(entry_of, passed)]
    return Lineup((plugin() for plugin in SHIPPED), outside, target.passes, report)


def declared_keys(path: Path | None = None, plugin_specs: Sequence[str] = ()) -> KeyTable:
    """The built-in keys, and those of the plugins that a declaration file or the command line names."""
    report, loader = Report(), PluginLoader()
    specs = read_documents(path, report).plugins if path else []
    with loader.imports.tracked():
        return _lineup([*specs, *plugin_specs], (), get_target("cpython"), loader, report).keys


class Generation:
    """A module, planned for one target. Raises cwrap.Error with every fault that it finds."""

    def __init__(
        self, path: Path, target: str = "cpython", plugins: Iterable[object] = (), plugin_specs: Sequence[str] = ()
    ) -> None:
        """`plugins` are objects or classes. `plugin_specs` name further ones, as `--plugin` does."""
        self.target_name, self.target = target, get_target(target)
        self._path, self._plugins, self._plugin_specs = path, list(plugins), plugin_specs
        self._make_plan(())

    def _make_plan(self, keywords: Collection[str]) -> None:
        """Reads and plans the module. `keywords` are the words of C++ that its headers use as names."""
        path, target, plugins = self._path, self.target_name, self._plugins
        report, loader = Report(), PluginLoader()
        with without_garbage_collection():
            documents = read_documents(path, report)
            specs = [*documents.plugins, *self._plugin_specs]
            with loader.imports.tracked() if specs else nullcontext():
                lineup = _lineup(specs, plugins, self.target, loader, report)
                module = build_module(documents, lineup.keys, report)
                if keywords:
                    module = with_respelled_names(module, keywords)
                self.plan = make_plan(module, target, self.target.conventions, lineup, report)
        report.raise_errors()
        self.warnings = report.faults
        self._text_has_static_data = self.plan.out.has_static_data
        self.name = self.plan.module.name + self.target.suffix
        # What a plugin writes, or pkg-config says, can change while no input does.
        self.depends_on_inputs_alone = not self.plan.outside_plugins and not self.plan.out.build.pkg_config
        self.inputs = [*self.plan.module.files, *loader.files, *loader.imports.files, *self.plan.out.inputs]

    def respell(self, keywords: Collection[str]) -> None:
        """Plans the module again, for headers that use these keywords of C++ as names (model/renaming.py)."""
        self._make_plan(keywords)
        self._forget_texts()

    def replace_headers(self, names: Collection[str], by: str, files: dict[str, str]) -> None:
        """Includes the header `by`, which is one of the new `files`, in place of the headers `names`.

        It goes first, so that the other headers find what they share with it already defined.
        """
        out = self.plan.out
        others = {name: include for name, include in out.includes.items() if name not in names}
        out.includes = {by: Include(f'"{by}"'), **others}
        out.files.update({name: ExtraFile(text, "cwrap") for name, text in files.items()})
        self._forget_texts()

    def set_has_state(self, has_state: bool) -> None:
        """Records whether the compiler found state in the headers. A module with state is never split into files.

        If the headers' text already showed state, that stands.
        """
        has_static_data = has_state or self._text_has_static_data
        if self.plan.out.has_static_data != has_static_data:
            self.plan.out.has_static_data = has_static_data
            self._forget_texts()

    def _forget_texts(self) -> None:
        """Clears the cached properties, so that the revised plan is printed again."""
        for name in ("listings", "files"):
            vars(self).pop(name, None)

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """The .cpp and .cu files, by name."""
        with without_garbage_collection():
            return self.target.sources(self.plan, self.name) | launcher_sources(self.plan, self.name)

    @cached_property
    def _included_files(self) -> dict[str, str]:
        return self.target.included_files(self.plan, self.name)

    @property
    def stub_path(self) -> str:
        return str(PurePosixPath(*self.name.split("."))) + ".pyi"

    @cached_property
    def files(self) -> dict[str, str]:
        """Every file to write, by its path in the output folder."""
        with without_garbage_collection():
            texts = {name: str(listing) for name, listing in self.listings.items()}
            files = {name: text for name, text in texts.items() if name.endswith(".cpp")}
            files[self.stub_path] = self.target.stub(self.plan)
            files.update(self._included_files | texts)
        self.check_file_names()
        return files | {name: text for name, (text, _) in self.plan.out.files.items()}

    def check_file_names(self) -> None:
        """Raises an Error if a plugin writes a file with the name of one of the target's."""
        for name, (_, plugin) in self.plan.out.files.items():
            if name == self.stub_path or name in self.listings or name in self._included_files:
                message = f"both the {self.target_name} target and {plugin} write '{name}'"
                raise Error(message, hint="rename the plugin's file")
