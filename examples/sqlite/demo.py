import math
from pathlib import Path

import cwrap

sql = cwrap.load(Path(__file__).with_name("sql.yaml"))


def show(values, names):
    print(dict(zip(names, values, strict=True)))
    return 0


with sql.Connection(":memory:") as connection:
    connection.create_function(
        "gcd", 2, lambda context, values: context.result(math.gcd(*map(sql.Value.integer, values)))
    )
    connection.exec("select gcd(12, 18) as divisor", show)
