"""What `cwrap import` takes from a header, and what it only asks about."""

import os
import re

import numpy as np
import pytest
import yaml

import cwrap
from support import command, write

pytest.importorskip("clang.cindex", reason="needs the extra cwrap-codegen[import]")

FILES = {
    "all.h": '#include <stdio.h>\n#include "parts/stated.h"\n#include "parts/hinted.h"\n',
    "parts/stated.h": """
        #include <complex.h>
        #include <omp.h>
        #include <stdlib.h>
        #include <tgmath.h>
        #ifdef __x86_64__
        #include <immintrin.h>
        #endif
        /* Forward declarations. */
        typedef struct pair pair;
        struct pair { int both[2]; };
        typedef struct { double dat[2]; } my_complex;
        typedef struct bag bag;

        /* ===== Shapes ===== */
        double trace(int n, const double a[n][n]);
        /* The third of them. */
        double third(const double a[static 3]);
        int count(int argc, const char* argv[argc]);
        /* Arithmetic */
        int renew(int new);
        double complex doubled(double complex z);
        my_complex same(my_complex z);
        static inline int roomy(void) { int* p = malloc(4); int has = !!p; free(p); return has; }

        #define area area_v2
        double area(double side);
        int volume_v3(int side);
        #define volume volume_v3

        /** @param[in] x  read
         *  @param[out] y written */
        void negate(int n, double x[n], double y[n]);
        __attribute__((deprecated("use {renew}"))) int old(int x);
        __attribute__((deprecated)) int older(int* x);
        int maybe(const char* a, const char* b) __attribute__((nonnull(1)));
        void bag_drop(bag* b);
        int bags(void);
        #if defined(__GNUC__) && __GNUC__ >= 11
        #define STATED(...) __attribute__((__VA_ARGS__))
        #else
        #define STATED(...)
        #endif
        STATED(access(read_only, 1, 3), access(write_only, 2, 3)) void flip(const char* a, char* b, int k);
        STATED(malloc(bag_drop)) bag* fresh(void);
    """,
    "parts/hinted.h": """
        typedef const char* token;
        void token_free(token t);
        int squeeze(const char* src, char* dst, int srcSize, int dstCapacity);
        int seal(unsigned char* c, const unsigned char* m, size_t mlen, const unsigned char* nonce, const char* key);
        double norm(int n, const double* x, int incx);
        double mean(int n, const double first[static 1]);
        void peek(int n, double* seen);
    """,
    "all.c": """
        #include <string.h>
        #include "all.h"
        double trace(int n, const double a[n][n]) { double t = 0; for (int i = 0; i < n; i++) t += a[i][i]; return t; }
        double third(const double a[static 3]) { return a[2]; }
        int count(int argc, const char* argv[argc]) { return argc ? (int)strlen(argv[argc - 1]) : 0; }
        int renew(int new) { return new + 1; }
        double complex doubled(double complex z) { return 2 * z; }
        my_complex same(my_complex z) { return z; }
        double area(double side) { return side * side; }
        int volume(int side) { return side * side * side; }
        void negate(int n, double x[n], double y[n]) { while (n--) y[n] = -x[n]; }
        int old(int x) { return x; }
        int older(int* x) { return *x; }
        int maybe(const char* a, const char* b) { return *a + !b; }
        static int live;
        int bags(void) { return live; }
        void bag_drop(bag* b) { live--, free(b); }
        bag* fresh(void) { return live++, malloc(1); }
        void flip(const char* a, char* b, int k) { for (int i = 0; i < k; i++) b[i] = a[k - 1 - i]; }
        void token_free(token t) { free((void*)t); }
        int squeeze(const char* src, char* dst, int srcSize, int dstCapacity) { return *dst += *src + srcSize + dstCapacity; }
        int seal(unsigned char* c, const unsigned char* m, size_t mlen, const unsigned char* nonce, const char* key) { return *c + m[mlen - 1] + *nonce + *key; }
        double norm(int n, const double* x, int incx) { return x[n * incx]; }
        double mean(int n, const double first[static 1]) { return first[n - 1]; }
        void peek(int n, double* seen) { live += seen[n - 1] > 0; }
    """,
    "rules.yaml": "rules: [{function: maybe, type: const char*, nullable: true}]",
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("headers")
    said = command("import", write(folder, FILES), "--rules", "rules.yaml", "-o", "all.yaml", cwd=folder).stderr
    return folder / "all.yaml", said


@pytest.fixture(scope="module")
def m(imported):
    return cwrap.load(imported[0])


def test_c99_builds(m):
    assert (m.trace(np.eye(3)), m.third(np.arange(5.0)), m.count(["a", "bcd"])) == (3, 2, 3)
    assert (m.renew(1), m.doubled(1j), m.same(2 + 1j), m.roomy()) == (2, 2j, 2 + 1j, 1)
    with pytest.raises(ValueError, match="at least 3"):
        m.third(np.ones(2))
    assert not hasattr(m, "fopen")


def test_a_macro_that_renames(m):
    assert (m.area(3), m.volume(2)) == (9, 8)
    assert not {"area_v2", "volume_v3"} & set(dir(m))


def test_directions_and_attributes(m, imported):
    assert m.negate(np.broadcast_to(2.0, 1)).tolist() == [-2]
    with pytest.warns(DeprecationWarning, match="old is deprecated: use {renew}"):
        assert m.old(3) == 3
    assert "left out 1 function that the header deprecates and no rule completes: older" in imported[1]
    assert m.maybe("a", None) == 98
    with pytest.raises(TypeError):
        m.maybe(None, "a")


def test_attributes_that_only_gcc_has(m):
    if "clang" in os.environ.get("CC", ""):
        assert not {"flip", "fresh"} & set(dir(m))
        return
    assert m.flip(b"a\0c") == b"c\0a"
    with m.fresh():
        assert m.bags() == 1
    assert m.bags() == 0


def test_headings_and_forward_declarations_are_no_docs(imported):
    draft = yaml.load(imported[0].read_text(), yaml.BaseLoader)
    docs = {entry["name"]: entry["doc"] for entry in draft["functions"] if "doc" in entry}
    assert (docs.keys(), docs["third"]) == ({"third", "negate"}, "The third of them.")
    assert draft["types"]["pair"] == {"struct": ["int both[2]"]}


def test_what_could_crash_is_a_question_with_no_wrong_length(m, imported):
    assert not {"token_free", "squeeze", "seal", "norm", "mean", "peek"} & set(dir(m))
    suggested = dict(re.findall(r"argument: (\w+), (.*)}\n", imported[1]))
    assert [suggested[name] for name in ("src", "dst", "m", "nonce", "key", "x", "incx", "seen")] == [
        'shape: "[srcSize]"',
        'shape: "[dstCapacity]"',
        'shape: "[mlen]"',
        'shape: "[?]"',
        'shape: "[?]"',
        'shape: "[n]", layout: strided',
        'value: "view_x.stride[0]"',
        'arg: "const double $name[n]"',
    ]
    assert "token: {handle: token, free: token_free}" in imported[1]


def test_a_header_may_stand_for_an_installed_one_and_hide_names_from_cpp(tmp_path):
    hiding = "#ifndef __cplusplus\n#define ONLY 1\nint only(void);\n#endif\nint both(void);\n"
    write(tmp_path, {"mine.h": "#include <stdio.h>\n#include <zlib.h>\n", "hiding.h": hiding})
    draft = command("import", "mine.h", cwd=tmp_path).stdout
    assert "  - name: compressBound\n" in draft and "name: fopen" not in draft
    draft = command("import", "hiding.h", cwd=tmp_path).stdout
    assert "  - name: both\n" in draft and "ONLY" not in draft and "hides from C++: only." in draft


DOUBTFUL = """
    #include <stddef.h>
    typedef struct pool pool;
    typedef struct { int x; } point;
    typedef char Char;
    typedef void (*on_text)(void* data, pool* from, const Char* s, int len);
    pool* pool_new(void);
    void pool_free(pool* p);
    pool* get_allocator(void);
    void pool_dealloc(pool* p);
    void pool_setname(pool* p, const char* name);
    void pool_set_handler(pool* p, on_text handler);
    void string_free(const char* s, int flags);
    void point_free(point* p);
    void fill(char buf[64], size_t len);
    void put(const void* ptr, size_t size, size_t count);
    void table(double* out, int rows, int cols);
    void unzip(unsigned char* dest, size_t* dest_len);
    void random_point(unsigned char* p);
    int count_a(const char* name, int flags, size_t len);
    int run(int argc, char** argv);
"""
HASTY_RULES = """
    types: {pool*: {handle: Pool, free: pool_free}}
    rules:
      - {type: [point*, double*, unsigned char*], output: true}
      - {argument: ptr, shape: "[size]"}
      - {argument: dest, shape: "[64]"}
      - {argument: dest_len, shape: one}
"""


def test_hasty_rules_make_nothing_ready_that_could_crash(tmp_path):
    write(tmp_path, {"doubt.h": DOUBTFUL, "rules.yaml": HASTY_RULES})
    result = command("import", "doubt.h", "--rules", "rules.yaml", cwd=tmp_path)
    assert re.findall(r"(?m)^  - name: (\w+)", result.stdout) == ["pool_new", "pool_free"]
    for rule in ("argv, list: argc}", "pool* from, const char s[len], int len)", "{type: on_text, keep_alive: true}"):
        assert rule in result.stderr
