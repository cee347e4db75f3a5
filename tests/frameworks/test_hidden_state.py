"""A framework's module whose code keeps state must say `stateful`."""

import shutil
import subprocess

import pytest

import cwrap
from cwrap.cli import main
from cwrap.toolchain import state
from cwrap.workflow.generation import Generation
from cwrap.workflow.hidden_state import is_undecided
from support import write

FILES = {
    "m.yaml": """
        headers: [m.h, iostream]
        sources: [noise.c, {file: tables.cpp, args: [-flto]}]
        types: {Side: {enum: [LEFT, RIGHT]}}
        functions:
          - {name: ticket, return: int, arguments: [Side side]}
          - {name: noise, return: int, arguments: [int x], after_call: "static int hooked; result += hooked++;"}
    """,
    "m.h": """
        #include <time.h>
        enum Side { LEFT, RIGHT };
        static const char* const names[] = {"left", "right"};
        static inline int ticket(enum Side side) { static int issued; return ++issued + *names[side] + clock(); }
        int noise(int x);
    """,
    "noise.c": "#include <stdlib.h>\nint noise(int x) { return x + rand(); }\n",
    "tables.cpp": """
        #include <string>
        #include <vector>
        struct Row { double weight; const char* name; };
        double weigh(int n) { return 1.0 / n; }
        int* allocate() { static thread_local int block; return &block; }
        namespace lib { static const std::vector<double> weights{1, 2}; }
        static const std::string label = "a";
        static int* const counter = allocate();
        double look_up(int i) {
          static const Row rows[] = {{weigh(int(label.size())), "a"}, {2, "b"}};
          return lib::weights[i] + rows[i].weight + label[i] + ++*counter;
        }
    """,
}


def test_the_build_names_the_state_until_the_declaration_answers(tmp_path, capsys):
    path = write(tmp_path, FILES)
    for _ in range(2):  # the second finds every object file up to date
        with pytest.raises(cwrap.Error, match="stateful: false") as caught:
            cwrap.load(path, target="torch")
        found = [line for line in str(caught.value).splitlines() if line.startswith("  - ")]
        assert len(found) == 6 and str(caught.value).startswith(f"{path}:5:")
        for wanted in (
            "issued'",
            "hooked'",
            "'counter'",
            "block'",
            "a call of 'clock'",
            "a call of 'rand', in noise.c",
        ):
            assert any(wanted in line for line in found)
    path.write_text(path.read_text() + "defaults: {stateful: false}\n")
    assert main(["build", str(path), "--target", "torch", "-o", str(tmp_path)]) == 0


@pytest.mark.parametrize(
    ("functions", "target", "expected"),
    [
        ("{name: f, arguments: [int x]}", "jax", True),
        ("{name: f, arguments: [int x]}", "cpython", False),
        ("{name: f, arguments: [int x]}, {name: g, stateful: true}", "jax", False),
        ("{name: f, arguments: [int x]}, {name: g}", "jax", True),
        ("{name: g}", "torch", False),  # without inputs, it is stateful already
        ("{name: f, arguments: [int x]}, {name: g, stateful: true, targets: [cpython]}", "torch", True),
    ],
)
def test_what_answers_the_question(tmp_path, functions, target, expected):
    assert is_undecided(Generation(write(tmp_path, {"m.yaml": f"functions: [{functions}]"}), target)) == expected


SOURCE = """
#ifdef __cplusplus
extern "C" long clock_gettime(int, void*), time(long*), rand_r(unsigned*);
namespace cwrap { int own; __attribute__((noinline)) long now() { return clock_gettime(0, &own); } }
namespace lib { int in_namespace; template <class T> T next() { static T in_template; return ++in_template; } }
struct Shape { virtual int sides(); };
int Shape::sides() { return lib::next<int>(); }
#else
long time(long*), rand_r(unsigned*);
#endif
static const char* const names[] = {"a", "b"};
static const double table[] = {1, 2};
static int zeroed, started = 3;
static __thread int each_thread;
int exported;
long f(unsigned i) {
  static int local;
  return *names[i] + table[i] + zeroed++ + started++ + each_thread++ + local++ + time(0) + rand_r(&i);
}
"""
STATE = ["zeroed", "started", "each_thread", "exported", "local"]


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize(
    "compiler",
    [
        "gcc -O0 -fPIC -fcommon",
        "gcc -O3 -fPIC -fdata-sections -fsanitize=address,undefined --coverage",
        "clang -O2 -fPIC -fsanitize=address,undefined",
        "clang -O2 --target=x86_64-w64-mingw32",
        "clang -O2 --target=arm64-apple-macos11",
    ],
)
def test_each_compilers_symbols(tmp_path, monkeypatch, compiler, language):
    if not shutil.which("clang") or not shutil.which("llvm-nm"):
        pytest.skip("needs clang and llvm-nm")
    if "apple" in compiler:  # Apple's nm is LLVM's
        monkeypatch.setattr(shutil, "which", lambda name, which=shutil.which: which(name.replace("nm", "llvm-nm")))
    path = tmp_path / "f.o"
    subprocess.run([*compiler.split(), "-w", "-x", language, "-c", "-o", path, "-"], input=SOURCE.encode(), check=True)
    found = [state.readable(name) for name in state.variables_in(path, (), is_cuda=False)]
    wanted = STATE + (["in_namespace", "in_template"] if language == "c++" else [])
    assert sorted(name.replace(".", ":").rpartition(":")[2] for name in found) == sorted(wanted)
    assert list(state.impure_calls_in(path, has_runtime=True)) == ["time"]
