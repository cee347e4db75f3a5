"""The plugins that come with cwrap. Each adds optional keys, and is written exactly as a third party would write it.

They import nothing but `cwrap` itself, and use only what docs/plugins.md describes, so any of them can be copied as the
start of a new plugin. hooks.py is the shortest. At its heart is:

    def process_option(self, option, wrapper):
        if code := option.get("before_call"):
            wrapper.add(cwrap.Phase.BEFORE_CALL, code)

Their order is not kept here. Each says where it belongs with `before` and `after`, which name the passes of
lowering/order.py.
"""

from __future__ import annotations

from cwrap.plugins.code import ModuleCode
from cwrap.plugins.custom_types import CustomTypes
from cwrap.plugins.hooks import Hooks
from cwrap.plugins.switches import Switches
from cwrap.plugins.target_filter import TargetFilter
from cwrap.plugins.wrap_dim import WrapDim

SHIPPED = (CustomTypes, Hooks, ModuleCode, Switches, TargetFilter, WrapDim)
