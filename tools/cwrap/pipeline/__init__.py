"""The plugin API, and the driver that runs the passes and the plugins over a module.

A plugin sees cwrap through three small classes: `Context`, `Wrapper` and `Output`. They check what they are given, and
hide the lowering's own builders, so that those can change:

    class Positive(cwrap.Plugin):
        keys = (cwrap.Key("positive", on="argument", type=bool, doc="Must exceed zero."),)

        def process_option(self, option, wrapper):
            for argument in option.arguments:
                if argument.get("positive"):
                    wrapper.check(cwrap.Phase.VALIDATE, f"{argument.var} > 0", f"{argument.name} must be positive")

loading.py finds a plugin and checks its form, lineup.py gives it its place among the passes, and driver.py runs them
all. The result is a `Plan`, which a target prints.
"""
