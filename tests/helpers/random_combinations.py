"""Makes random functions that combine lists, `keep_alive`, `copy`, Fortran, callbacks, handles and loops.

Each argument is an ingredient, which stands for one number. The kernel returns the sum of those numbers, and Python
works out the same sum on its own. The kernel also leaves a closure in a Box for each argument with `keep_alive`, so
`box.again()` reads through the same pointers once Python has dropped the arguments.
"""

import numpy as np

PRELUDE = """
struct Named { const char* name; int count; };
struct Box { double value; std::vector<std::function<double()>> kept; };
static int boxes;
static Box* box_new(double value) { return boxes++, new Box{value, {}}; }
static void box_free(Box* box) { boxes--; box->value = -1e9; delete box; }
static int live() { return boxes; }
static double again(Box* box) { double sum = 0; for (auto& read : box->kept) sum += read(); return sum; }
static double letters(const char* text, size_t length) { double sum = 0; while (length--) sum += *text++; return sum; }
template <bool fortran> double weigh(const double* a) {
  double sum = 0;
  for (int i = 0; i < 2; i++) for (int j = 0; j < 3; j++) sum += a[fortran ? i + 2 * j : 3 * i + j] * (1 + i + 10 * j);
  return sum;
}
"""
TYPES = {
    "Box*": {"handle": "Box", "free": "box_free"},
    "Named": {"struct": ["const char* name", "int count"]},
    "Plain": {"callback": "double(double x, const double a[2][3])"},
    "WithData": {"callback": "double(double x, const double a[2][3], void* data)", "userdata": "data"},
}
HELPERS = [
    {"name": "box_new", "constructor": True, "return": "Box*", "arguments": ["double value"]},
    {"name": "again", "return": "double", "arguments": ["Box* self"]},
    {"name": "live", "return": "int", "arguments": []},
]
WEIGHTS = np.array([[1, 11, 21], [2, 12, 22]])


class Ingredient:
    """One argument of a random function, which may be a list. A subclass describes a single item's type and values."""

    can_be_listed = can_be_kept = True
    is_written = is_returned = False
    hidden_length = ""

    def __init__(self, rng, name, is_fortran, has_holder):
        self.rng, self.name, self.is_fortran, self.keys = rng, name, is_fortran, {}
        self.choose()
        self.is_list = self.can_be_listed and rng.random() < 0.4
        self.is_kept = self.can_be_kept and has_holder and rng.random() < 0.7
        if self.is_list:
            self.keys["list"] = 2
        if self.is_kept:
            self.keys["keep_alive"] = rng.choice([True, True, "latest"])

    def choose(self):
        pass

    def arguments(self):
        return [{"arg": self.declarator.format(self.name), **self.keys}]

    def parameters(self):
        by_address = self.is_list or (self.is_fortran and "*" not in self.ctype)
        return [f"{self.ctype}{' const*' * by_address} {self.name}"]

    def items(self):
        if self.is_list:
            return [f"{self.name}[0]", f"{self.name}[1]"]
        return [f"(*{self.name})" if self.is_fortran and "*" not in self.ctype else self.name]

    def make(self, m):
        """Returns a value for Python to pass, and the number that the kernel should add to its sum for that value."""
        values, numbers = zip(*(self.make_item(m) for _ in self.items()), strict=True)
        return self.rng.choice([list, tuple])(values) if self.is_list else values[0], sum(numbers)


class Number(Ingredient):
    declarator, ctype, reading, can_be_kept = "double {}", "double", "{}", False

    def make_item(self, m):
        value = self.rng.randrange(100)
        return value, value


class Text(Ingredient):
    declarator, ctype, reading = "const char* {}", "const char*", "letters({0}, strlen({0}))"

    def choose(self):
        if self.is_fortran:
            self.can_be_listed, self.hidden_length = False, f"size_t {self.name}_length"
            self.reading = "letters({0}, {0}_length)"

    def make_item(self, m):
        text = "".join(self.rng.choices("abcdef", k=40))
        return text, sum(text.encode())


class Struct(Text):
    declarator, ctype, reading = "Named {}", "Named", "({0}.count + letters({0}.name, strlen({0}.name)))"

    def choose(self):
        pass

    @property
    def can_be_kept(self):
        return self.is_list  # of a single one, C gets a copy

    def make_item(self, m):
        text, number = super().make_item(m)
        return (text, 3), number + 3


class Handle(Ingredient):
    declarator, ctype, reading = "Box* {}", "Box*", "{}->value"

    def arguments(self):
        return [{"keep_alive": False, **argument} for argument in super().arguments()]

    def make_item(self, m):
        value = self.rng.randrange(100)
        return m.Box(value), value


class Matrix(Ingredient):
    def choose(self):
        self.keys = self.rng.choice(
            [
                {},
                {"convert": True},
                {"copy": True},
                {"copy": True, "output": True},
                {"copy": "if_needed", "output": True},
            ]
        )
        self.is_written, self.is_returned = "copy" in self.keys, "output" in self.keys
        self.can_be_listed = not self.is_returned
        const = "" if self.is_written else "const "
        self.declarator, self.ctype = const + "double {}[2][3]", f"{const}double*"
        self.reading = f"weigh<{str(self.is_fortran).lower()}>({{}})"

    def make_item(self, m):
        a = np.array(self.rng.choices(range(9), k=6), "f8").reshape(2, 3)
        fitting = np.asarray(a, order="F" if self.is_fortran else "C")
        others = [a.tolist(), a.astype("f4"), np.asfortranarray(a), np.repeat(a, 2, 1)[:, ::2]]
        converts = "convert" in self.keys or "copy" in self.keys
        return self.rng.choice([fitting, *others]) if converts else fitting, (a * WEIGHTS).sum()


class Callback(Ingredient):
    can_be_listed = False

    def choose(self):
        self.has_data = self.rng.random() < 0.5
        self.declarator = "WithData {}" if self.has_data else "Plain {}"

    def arguments(self):
        return super().arguments() + [f"CONSTANT userdata_{self.name}"] * self.has_data

    def parameters(self):
        first = "const double*" if self.is_fortran else "double"
        function = f"double (*{self.name})({first}, const double*{', void*' * self.has_data})"
        return [function] + [f"void* {self.name}_data"] * self.has_data

    def items(self):
        return [self.name]

    @property
    def reading(self):
        x, a = ("&x", "1, 4, 2, 5, 3, 6") if self.is_fortran else ("x", "1, 2, 3, 4, 5, 6")
        return f"[=] {{{{ double x = 2, a[] = {{{{{a}}}}}; return {{0}}({x}, a{', {0}_data' * self.has_data}); }}}}()"

    def make_item(self, m):
        offset = self.rng.randrange(100)
        return (lambda x, a: x + a[0, 2] + offset + 0 * m.live()), 2 + 3 + offset


class Function:
    def __init__(self, rng, name):
        self.name, self.is_fortran = name, rng.random() < 0.4
        self.holder = rng.choice([None, "self", "first", "new"])
        self.is_looped = self.holder != "new" and rng.random() < 0.2
        self.has_hook, self.release_gil = rng.random() < 0.3, rng.choice([None, None, True, False, "arg_fails == 0"])
        kinds = rng.choices(
            [Number, Text, Struct, Handle, Matrix, Matrix, Matrix, Callback, Callback], k=rng.randint(2, 4)
        )
        self.ingredients = [kind(rng, f"a{i}", self.is_fortran, bool(self.holder)) for i, kind in enumerate(kinds)]

    def declaration(self):
        holder = {"self": ["Box* self"], "first": ["Box* box"], "new": [{"arg": "Box** made", "output": True}]}
        arguments = [
            *holder.get(self.holder, []),
            {"arg": "int fails", "vectorize": False} if self.is_looped else "int fails",
        ]
        arguments += [argument for ingredient in self.ingredients for argument in ingredient.arguments()]
        keys = {
            "convention": "fortran" if self.is_fortran else None,
            "vectorize": self.is_looped or None,
            "before_call": 'CWRAP_CHECK(arg_fails != 2, "refused");' if self.has_hook else None,
            "release_gil": self.release_gil,
        }
        declaration = {"name": self.name, "return": "double", "arguments": arguments}
        declaration["raises"] = {"when": "result < 0", "type": "ValueError"}
        return declaration | {key: value for key, value in keys.items() if value is not None}

    def code(self):
        parameters = {None: [], "new": ["Box** made"]}.get(self.holder, ["Box* box"])
        parameters.append("const int* fails" if self.is_fortran else "int fails")
        parameters += [parameter for ingredient in self.ingredients for parameter in ingredient.parameters()]
        parameters += [ingredient.hidden_length for ingredient in self.ingredients if ingredient.hidden_length]
        lines = ["[[maybe_unused]] Box* box = *made = box_new(0);"] * (self.holder == "new")
        lines += [f"if ({'*' * self.is_fortran}fails) return -1;", "double sum = 0;"]
        lines += ["box->kept.clear();"] * bool(self.holder)
        for ingredient in self.ingredients:
            for item in ingredient.items():
                reading = ingredient.reading.format(item)
                lines.append(f"sum += {reading};")
                if ingredient.is_written:
                    lines.append(f"{item}[0] += 1000;")
                if ingredient.is_kept:
                    lines.append(f"box->kept.push_back([=] {{ return {reading}; }});")
        head = f"double {self.name}{'_' * self.is_fortran}({', '.join(parameters)})"
        return f'extern "C" {head} {{\n  ' + "\n  ".join([*lines, "return sum;"]) + "\n}\n"

    def call(self, m, box, fails=0):
        """Calls it with new arguments. Gives the Box, the sum, the returned copies and each argument's number."""
        values, numbers = zip(*(ingredient.make(m) for ingredient in self.ingredients), strict=True)
        wrapper = getattr(box if self.holder == "self" else m, self.name)
        results = wrapper(*[box] * (self.holder == "first"), fails, *values)
        total, *others = results if isinstance(results, tuple) else [results]
        return others.pop(0) if self.holder == "new" else box, total, others, numbers
