import cwrap


class Samples(cwrap.Plugin):
    def get_type(self, ctype, ctx):
        if ctype.name != "Samples":
            return None
        weights = ctx.argument("const double w[n]", convert=True, **{"from": "weights"})
        return cwrap.Type(parts=[{"arg": "const double x[n]", "convert": True}, weights, "int n"])
