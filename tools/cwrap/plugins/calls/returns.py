"""`return`: packs each result for Python."""

from __future__ import annotations

from cwrap.analysis.keys import RETURN
from cwrap.model.errors import Error
from cwrap.model.nodes import Option
from cwrap.pipeline.plugin import Plugin
from cwrap.pipeline.wrapper import Wrapper
from cwrap.plugins.loops.operands import gathered_result


class Results(Plugin):
    keys = (RETURN,)

    def process_option(self, option: Option, wrapper: Wrapper) -> None:
        signature = wrapper.signature
        for result in signature.results:
            try:
                packed = gathered_result(result) if result.gathered else result.kind.pack_result(result, signature)
                wrapper.body.returns.append(packed)
            except Error as error:
                wrapper.ctx.report.add(error, signature.place_of(result))
