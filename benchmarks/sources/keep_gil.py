"""A plugin that gives every function `release_gil: false`. Under `extends`, `defaults` would not reach them."""

from collections.abc import Iterator, Sequence

import cwrap


class KeepGil(cwrap.Plugin):
    def process_declarations(
        self, declarations: Sequence[cwrap.Declaration], ctx: cwrap.Context
    ) -> Iterator[cwrap.Declaration]:
        return (declaration.replace(release_gil=False) for declaration in declarations)
