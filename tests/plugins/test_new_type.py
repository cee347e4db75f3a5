"""A new type is one file in tools/cwrap/types. This adds one to a copy of cwrap, and uses it everywhere."""

import shutil

from support import ROOT, command, python, write

PERCENT = '''
    """`percent_t`, which C keeps as a whole number of percent, and Python sees as a fraction."""

    from cwrap.types.base import ValueType
    from cwrap.types.table import Family


    class PercentType(ValueType):
        cpp = "percent_t"
        annotation = "float"
        headers = ("cmath",)

        def read(self, slot):
            return f"percent_t(std::lround(100 * call.scalar<double>({slot})))"

        def pack(self, value):
            return f"cwrap::to_python({value} / 100.0)"


    FAMILY = Family("Percent", lambda ctype, types: PercentType() if ctype.name == "percent_t" else None)
'''

DECLARATION = """
    code: |
      typedef int percent_t;
      struct Battery { percent_t charge; int cells; };
      static percent_t rest(percent_t part) { return 100 - part; }
      static int total(int n, const percent_t* parts) { return n ? parts[0] + total(n - 1, parts + 1) : 0; }
      static Battery drain(Battery battery) { return {battery.charge - 5, battery.cells}; }
    types:
      Battery: {struct: [percent_t charge, int cells]}
    functions:
      - {name: rest, return: percent_t, arguments: [percent_t part]}
      - {name: total, return: int, arguments: [int n, {arg: percent_t parts, list: n}]}
      - {name: drain, return: Battery, arguments: [Battery battery]}
"""


def test_one_file_adds_a_type(tmp_path):
    shutil.copytree(ROOT / "tools/cwrap", tmp_path / "cwrap")
    write(tmp_path, {"m.yaml": DECLARATION, "cwrap/types/percent.py": PERCENT})
    script = """
        import cwrap
        m = cwrap.load("m.yaml")
        print(m.rest(0.25), m.total([0.1, 0.25]), m.drain((0.5, 3)))
        try:
            m.total([0.1, "half"])
        except TypeError as error:
            print(error)
    """
    results, error = python(script, cwd=tmp_path).splitlines()
    assert results == "0.75 35 Battery(charge=0.45, cells=3)"
    assert error.startswith("total(): parts[1] must be")
    write(tmp_path, {"m.yaml": DECLARATION.replace("[percent_t part]", "[{arg: percent_t part, default: None}]")})
    assert "a 'percent_t' cannot be None" in command("check", "m.yaml", cwd=tmp_path, check=False).stderr
