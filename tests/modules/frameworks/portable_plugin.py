import cwrap


class Portable(cwrap.Plugin):
    """A key and a type, neither of which knows of any target."""

    keys = (cwrap.Key("positive", on="argument", type=bool, doc="Must exceed zero."),)

    def get_type(self, ctype, ctx):
        return cwrap.Type(via="int", unpack="$arg / 100.0") if ctype.name == "Percent" else None

    def process_option(self, option, wrapper):
        for arg in option.arguments:
            if arg.get("positive"):
                wrapper.check(cwrap.Phase.VALIDATE, f"{arg.var} > 0", f"{arg.name} must be positive")

    def process_module(self, module, out):
        out.add("preamble", "using Percent = double;")
