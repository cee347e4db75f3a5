"""A large module stays in one file if its parts would each get a copy of some state."""

import shutil

import pytest

import cwrap
from cwrap.targets import cpython
from cwrap.workflow.building import adapt
from cwrap.workflow.generation import Generation
from support import write

OTHERS = "".join(f"  - {{name: f{number}, cname: int, return: int, arguments: [int x]}}\n" for number in range(2))


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(cpython, "WRAPPERS_PER_FILE", 1)


def is_split(generation):
    return len(generation.listings) > 1


def planned(folder, header, keys=""):
    return Generation(write(folder, {"m.yaml": f"headers: [k.h]\n{keys}\nfunctions:\n{OTHERS}", "k.h": header}))


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("static unsigned state;", False),
        ("static inline int next(void) { static int count = 1; return count++; }", False),
        ("static const char* name;", False),
        ("static int (*handler)(int);", False),
        ("static __attribute__((aligned(16))) float buffer[4];", False),
        ("namespace { int state; }", False),
        ("static unsigned* const state = (unsigned[]){1};", False),
        ('static const char* const names[] = {"a"}; static const int table[] = {1};', True),
        ("static inline int f(const int a[static 3]) { return *a; } extern int shared;  // static int x;", True),
    ],
)
def test_generation_reads_the_text(tmp_path, header, expected):
    assert is_split(planned(tmp_path, header)) == expected


def test_split_true_does_not_copy_the_state_of_code(tmp_path):
    assert is_split(planned(tmp_path, "", "split: true\ncode: static int f() { return 1; }"))
    assert not is_split(planned(tmp_path, "", "split: true\ncode: static int state;"))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("static inline int next(void) { static int count(1); return count++; }", False),
        ("#define NEW(T) (T[]){1}\nstatic int* const state = NEW(int);", False),
        ("int defined_once(void) { return 1; }", False),
        ("inline int next(void) { static int count(1); return count++; } static const int table[] = {1};", True),
    ],
)
def test_a_build_asks_the_compiler(tmp_path, monkeypatch, compiler, header, expected):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("CXX", compiler)
    generation = planned(tmp_path, header)
    assert is_split(generation)
    adapt(generation)
    assert is_split(generation) == expected


def test_state_in_a_header_that_only_the_compiler_finds(tmp_path):
    text = f"""
        headers: [seed.h]
        compile_args: ["-I{tmp_path / "elsewhere"}"]
        functions:
          - {{name: set_seed, arguments: [unsigned seed]}}
          - {{name: get_seed, return: unsigned}}
          - {{name: seed_again, cname: get_seed, return: unsigned}}
    """
    header = """
        static unsigned state = 1;
        static inline void set_seed(unsigned seed) { state = seed; }
        static inline unsigned get_seed(void) { return state; }
    """
    path = write(tmp_path, {"seeds.yaml": text, "elsewhere/seed.h": header})
    assert is_split(Generation(path))
    m = cwrap.load(path)
    m.set_seed(42)
    assert (m.get_seed(), m.seed_again()) == (42, 42)
