"""What `cwrap import` makes of structs that hold pointers: its questions, its suggestions, and the rules' answers."""

import contextlib
import json
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import cwrap
from drafts import import_header, paste_all, ready

pytest.importorskip("clang.cindex", reason="needs the extra cwrap-codegen[import]")

TYPES = """
    #include <stddef.h>
    #include <stdlib.h>
    typedef struct { size_t size; double* data; } Series;
    typedef struct { int rows, cols, nnz; const int* row_ptr; const int* col_idx; const double* values; } Csr;
    typedef struct { int m, n; int* p; int* i; /* row indices */ double* x; } Compressed;
    typedef struct { int k; const float* edges; /* size k+1 */ const char* label; } Bins;
    typedef struct { size_t size1, size2, tda; double* data; void* block; int owner; } Matrix;
    typedef struct { size_t size, stride; double* data; } Vector;
    typedef struct { const void* src; size_t size; size_t pos; /* Will be updated. */ } Input;
    typedef struct { double scale; int steps; double (*hook)(double); Series weights; } Options;
    typedef struct { double low, high; } Limits;
    typedef struct { int n; double (*f)(double); void* user; union { int i; double d; } u; } Job;
    typedef struct { size_t size; double* data; } Buffer;
    static inline void options_set_defaults(Options* o) { o->scale = 2; o->steps = 3; }
    static inline void limits_default(Limits* l) { l->high = 10; }
"""
LIBRARY = (
    TYPES
    + """
    static inline double total(Series s) { double t = 0; while (s.size--) t += s.data[s.size]; return t; }
    static inline double first(const Series* s) { return s->size ? s->data[0] : 0; }
    static inline void negate(Series* s) { for (size_t i = 0; i < s->size; i++) s->data[i] *= -1; }
    static inline void series_push(Series* s, double x) { s->data[s->size++] = x; }
    static inline double mean_of_firsts(const Series* all, int count) { return all[count - 1].data[0]; }
    static inline double csr_at(const Csr* a, double row, double col) {
      for (int k = a->row_ptr[(int)row]; k < a->row_ptr[(int)row + 1]; k++)
        if (a->col_idx[k] == col) return a->values[k];
      return 0;
    }
    static inline double last_entry(const Compressed* a) { return a->x[a->p[a->n] - 1] + a->i[0]; }
    static inline float top(Bins b) { return b.edges[b.k] + b.label[0]; }
    static inline void gemv(const Matrix* a, const Vector* x, Vector* y) {
      for (size_t i = 0; i < a->size1 && i < y->size; i++)
        for (size_t j = 0; j < a->size2 && j < x->size; j++)
          y->data[i * y->stride] += a->data[i * a->tda + j] * x->data[j * x->stride];
    }
    static inline void vector_destroy(Vector* v, int flags) { if (flags) free(v->data); }
    static inline void skip_spaces(Input* a, Input* b) {
      while (a->pos < a->size && ((const char*)a->src)[a->pos] == ' ') a->pos++;
      b->pos = b->size;
    }
    static inline double weigh(const Options* o) { return o->scale * o->steps * total(o->weights); }
    static inline double width(Limits l) { return l.high - l.low; }
    static inline double run(const Job* job) { return job->f ? job->f(job->n) : job->u.d; }
    static inline double spread(int n, const double* x, double by) { return by * (x[n - 1] - x[0]); }
    static inline Buffer* buffer_new(size_t size) {
      Buffer* b = (Buffer*)malloc(sizeof *b);
      b->data = (double*)calloc((b->size = size) + 1, sizeof(double));
      return b;
    }
    static inline void buffer_free(Buffer* b) { free(b->data); free(b); }
    static inline double buffer_last(const Buffer* b) { return b->data[b->size]; }
    """
)


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flat(said):
    """What was said, without the breaks of its lines."""
    return " ".join(said.split())


@pytest.fixture(scope="module")
def pasted(tmp_path_factory):
    """The library as it is once every suggestion without a blank has been pasted."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("pasted")):
        said = paste_all(LIBRARY)
        return SimpleNamespace(said=flat(said), ready=ready(), m=cwrap.load(folder / "lib.yaml"))


def test_a_struct_is_asked_about_once_and_its_functions_wait():
    said = flat(import_header(LIBRARY))
    assert ready().keys() == {"width"}
    assert said.count("How does Python fill `Series`?") == 1 and "`Series*` a handle" not in said
    assert 'Series: {struct: [size_t size, "double data[size]"]}' in said
    assert "Indices need `bounds`: `row_ptr`, `col_idx`." in said and "only reads: `p`, `i`, `x`." in said
    assert "`Limits: {init: limits_default}`" in said


def test_a_struct_that_the_library_makes_stays_a_handle():
    said = flat(import_header(LIBRARY))
    assert "Buffer*: {handle: Buffer, free: buffer_free}" in said and "fill `Buffer`" not in said
    assert '`fields: [const size_t size, "double data[size]"]`' in said


def test_what_no_name_settles_stays_open(pasted):
    assert not {"series_push", "mean_of_firsts", "vector_destroy", "run"} & pasted.ready.keys()
    assert '{arg: "std::nullptr_t f", value: "?"}, {arg: void* user, value: "?"}' in pasted.said
    assert "left out 1 function that `init` calls: options_set_defaults" in pasted.said


def test_suggested_structs_work(pasted):
    m, x = pasted.m, np.arange(1.0, 4)
    assert (m.total((x,)), m.first({"data": x})) == (6, 1)
    assert m.top((np.float32([1, 2, 4]), "A")) == 4 + ord("A")
    assert m.weigh({"weights": (x,)}) == 2 * 3 * 6 and m.weigh({"weights": (x,), "steps": 1}) == 2 * 6
    m.negate((x,))
    assert x.tolist() == [-1, -2, -3]
    assert m.buffer_last(m.buffer_new(2)) == 0


@settings(max_examples=20)
@given(rows=st.integers(1, 5), cols=st.integers(1, 5), seed=st.integers(0, 99))
def test_suggested_sparse_matrices_against_scipy(pasted, rows, cols, seed):
    dense = np.random.default_rng(seed).integers(0, 3, (rows, cols)).astype(float)
    dense[-1, -1] = 7
    a, b = scipy.sparse.csr_array(dense), scipy.sparse.csc_array(dense)
    csr = {"cols": cols, "row_ptr": a.indptr, "col_idx": a.indices, "values": a.data}
    assert [[pasted.m.csr_at(csr, i, j) for j in range(cols)] for i in range(rows)] == dense.tolist()
    assert pasted.m.last_entry({"m": rows, "p": b.indptr, "i": b.indices, "x": b.data}) == 7 + b.indices[0]
    with pytest.raises((ValueError, IndexError), match=r"a\.col_idx"):
        pasted.m.csr_at({**csr, "col_idx": a.indices + cols}, 0, 0)


def test_suggested_descriptors_take_slices(pasted):
    a, x, y = np.arange(20.0).reshape(4, 5)[1:, :2], np.arange(6.0)[::3], np.zeros(6)
    pasted.m.gemv(a, x, y[::2])
    assert y[::2].tolist() == (a @ x).tolist()


def test_suggested_fields_give_back_what_c_sets(pasted):
    assert pasted.m.skip_spaces(b"  ab", b"xyz") == (2, 3)


ANSWERS = """
    types:
      Vector: {array: {size: "$view.shape[0]", stride: "$view.stride[0]", data: $view.data}}
      Matrix: {array: {size1: "$view.shape[0]", size2: "$view.shape[1]", tda: $view.ld, data: $view.data, block: nullptr}}
      Limits: {init: limits_default}
      Samples: {parts: [int n, "const double x[n]"]}
      Job:
        struct: [int n, {arg: std::nullptr_t f, value: NULL}, {arg: void* user, value: NULL}, {arg: double d, member: u.d}]
      Compressed:
        instance_of: [scipy.sparse.csc_array]
        struct:
          - {arg: int m, from: "shape[0]"}
          - int n
          - {arg: "const int p[n + 1]", from: indptr, bounds: [0, nnz + 1]}
          - {arg: "const int i[nnz]", from: indices, bounds: [0, m]}
          - {arg: "const double x[nnz]", from: data}
    rules:
      - {type: const Matrix*, shape: "[m][n]"}
      - {type: const Vector*, shape: "[n]", layout: strided}
      - {function: gemv, argument: y, shape: "[m]", output: true}
      - {function: spread, argument: n, arg: Samples samples}
      - type: const Options*
        init: options_set_defaults
        fields: [{arg: Series weights, fields: [size_t size, {arg: "const double w[size]", member: data}]}, double scale]
"""


def test_rules_give_each_form(tmp_path):
    assert "warning" not in import_header(LIBRARY, ANSWERS)
    m, x = cwrap.load(tmp_path / "lib.yaml"), np.array([1.0, 5])
    assert m.gemv(np.eye(2) * 2, x).tolist() == [2, 10]
    with pytest.raises(ValueError, match="x"):
        m.gemv(np.eye(3), x)
    assert (m.width({"low": 4}), m.run((1, 2.5)), m.spread((x,), 2)) == (6, 2.5, 8)
    assert (m.weigh(x), m.weigh(x, scale=1)) == (36, 18)
    assert m.last_entry(scipy.sparse.csc_array(np.diag([3.0, 4]))) == 4
    with pytest.raises(TypeError):
        m.last_entry(scipy.sparse.csr_array(np.eye(2)))


def test_parts_need_enough_parameters():
    rules = ANSWERS.replace("argument: n, arg: Samples", "argument: by, arg: Samples")
    assert "stands for 2 parameters, and spread has 1 from 'by' on" in import_header(LIBRARY, rules, status=1)


@pytest.mark.parametrize(
    ("declaration", "rules", "missing"),
    [
        ("double f(Series s);", "types: {Series: {struct: [size_t size]}}", "`data` of `Series`"),
        (
            "double f(const Job* j);",
            "types: {Job: {struct: [int n]}}\nrules: [{argument: j, shape: one}]",
            "`f`, `user`, `u`",
        ),
        (
            "double f(const Job* j);",
            "rules: [{argument: j, fields: [int n, {arg: int i, member: u.i}]}]",
            "`f`, `user` of",
        ),
        (
            "typedef struct { Series s; } Outer; double f(Outer o);",
            "types: {Series: {struct: [size_t size]}}",
            "`data`",
        ),
        (
            "typedef struct { Series s; } Outer; double f(Outer o);",
            "rules: [{argument: o, fields: [{arg: Series s, fields: [size_t size]}]}]",
            "`data`",
        ),
        ("typedef struct { int n; union { int i; float x; }; } U; int f(U u);", "types: {U: {struct: [int n]}}", "`i`"),
        ("typedef struct { int n; double x[]; } Tail; int f(Tail t);", "types: {Tail: {struct: [int n]}}", "`x`"),
    ],
)
def test_a_member_that_nothing_fills_is_a_question(declaration, rules, missing):
    said = flat(import_header(textwrap.dedent(TYPES) + declaration, rules))
    assert "f" not in ready() and f"Nothing fills {missing}" in said and "`value: NULL`" in said


NESTED = """
    typedef struct { int n; double* x; } Vec;
    typedef struct { Vec v; int k; } Outer;
    typedef struct { Outer o; } Deep;
    typedef struct { struct { double* p; int n; } in; } Unnamed;
    typedef struct { struct { double* p; int n; }; } Anonymous;
    typedef struct { Vec blocks[2]; } Blocks;
    typedef struct { double* rows[2]; } Rows;
    typedef struct { union { Vec v; int i; } u; } Either;
"""


def filling(*members):
    """The list that fills these members: `n` with a number, and any other with an array."""
    items = [
        {"arg": f"int a{i}"} if path[-1] == "n" else {"arg": f"double a{i}[m]", "any_length": True}
        for i, path in enumerate(members)
    ]
    return json.dumps([{**item, "member": path} for item, path in zip(items, members, strict=True)])


@pytest.mark.parametrize("form", ["struct", "fields", "array"])
@pytest.mark.parametrize(
    ("struct", "members", "missing"),
    [
        ("Outer", ["v.n"], "v.x"),
        ("Deep", ["o.v.n"], "o.v.x"),
        ("Unnamed", ["in.n"], "in.p"),
        ("Anonymous", ["n"], "p"),
        ("Blocks", ["blocks[0].x", "blocks[1].n"], "blocks[1].x"),
        ("Rows", ["rows[0]"], "rows[1]"),
        ("Either", ["u.v.n"], "u.v.x"),
    ],
)
def test_a_pointer_must_be_filled_at_any_depth(form, struct, members, missing):
    def rules(*paths):
        if form == "array":
            array = json.dumps({path: "$view.size" if path[-1] == "n" else "$view.data" for path in paths})
            return f"types: {{{struct}: {{array: {array}}}}}\nrules: [{{argument: s, arg: 'double s[4]'}}]"
        if form == "struct":
            return f"types: {{{struct}: {{struct: {filling(*paths)}}}}}"
        return f"rules: [{{argument: s, fields: {filling(*paths)}}}]"

    header = f"{NESTED}double f(const {struct}* s);"
    assert f"Nothing fills `{missing}` of `{struct}`" in flat(import_header(header, rules(*members))) and not ready()
    import_header(header, rules(*members, missing))
    assert "f" in ready()


@pytest.mark.parametrize(
    "rules",
    [
        "types: {Vec: {struct: [int n]}}\nrules: [{argument: s, fields: [{arg: Vec v, member: o.v}]}]",
        "rules: [{argument: s, fields: [{arg: Vec v, member: o.v, fields: [int n]}]}]",
        "types: {Vec: {struct: [int n]}}\nrules: [{argument: s, arg: const Deep* s}]",
        "types: {Vec: {struct: [int n]}, One: {parts: [const Deep* d]}}\nrules: [{argument: s, arg: One s}]",
        "rules: [{argument: s, fields: [{arg: Vec v, member: o.v, fields: [{arg: 'double x[n]', pass: false}]}]}]",
        "types: {Vec: {array: {n: $view.size}}}\nrules: [{argument: s, fields: [{arg: 'double v[n]', member: o.v, as: Vec}]}]",
    ],
)
def test_a_struct_that_fills_a_deep_member_must_be_whole(rules):
    assert "Nothing fills `x` of `Vec`" in flat(import_header(f"{NESTED}double f(const Deep* s);", rules))
    assert not ready()


@pytest.mark.parametrize(
    ("comment", "shape"),
    [
        ("Dense array (size `m`).", "[m]"),
        ("size `m` x `count`", "[m][count]"),
        ("`len(x) = len(y) = m`", "[m]"),
        ("The weights.", "[count]"),
        ("`len(y) = len(x) = max(count-1, 0)`.", "[?]"),
        ("size count-1", "[?]"),
        ("length 2m", "[?]"),
        ("count - m elements", "[?]"),
        ("3 values", "[?]"),
    ],
)
def test_a_length_in_a_comment_is_understood_or_left_open(comment, shape):
    header = f"typedef struct {{\n int m;\n /** {comment} */\n double* x;\n int count;\n}} S;\nvoid f(const S* s);"
    assert f'"double x{shape}"' in import_header(header)


def test_settings_have_text_and_no_outputs():
    header = """
        typedef struct {
          double scale; /* May be updated. */
          const char* write_data_filename;
        } Settings;
        void set_default_settings(Settings* s);
        int solve(const Settings* s);
    """
    said = import_header(header)
    assert "struct: [double scale, const char* write_data_filename]" in said and "output" not in said


def test_a_handle_from_nowhere_is_not_guessed_to_be_borrowed(tmp_path):
    header = """
        #include <stdlib.h>
        typedef struct Work Work;
        static int live;
        static inline Work* lib_init(void) { live++; return (Work*)malloc(8); }
        static inline Work* lib_get_current(void) { return NULL; }
        static inline Work* lib_parent(Work* w) { return w; }
        static inline void lib_finish(Work* w) { live--; free(w); }
        static inline int lib_live(void) { return live; }
    """
    assert 'return: {borrowed: "?"}' in paste_all(header) and "lib_init" not in ready()
    assert [ready()[name]["return"]["borrowed"] for name in ("lib_get_current", "lib_parent")] == ["true", "true"]
    import_header(header, (tmp_path / "rules.yaml").read_text() + "  - {function: lib_init, return: {borrowed: false}}")
    m = cwrap.load(tmp_path / "lib.yaml")
    work = m.lib_init()
    assert m.lib_live() == 1
    del work
    assert m.lib_live() == 0


def test_a_struct_that_only_comes_back_may_leave_members_out():
    header = textwrap.dedent(TYPES) + "Series get(void); void fill(Series* s); double f(Limits l);"
    rules = (
        "types: {Series: {struct: [size_t size]}, Limits: {struct: [double low]}}\nrules: [{argument: s, output: true}]"
    )
    import_header(header, rules)
    assert {"get", "fill", "f"} <= ready().keys()


def test_a_handle_that_nothing_gives_is_a_question():
    header = textwrap.dedent(TYPES) + "int series_init(Series* s); double use(const Series* s);"
    rules = "types: {Series*: {handle: Series}}\n"
    said = import_header(header, rules)
    assert not {"use", "series_init"} & ready().keys() and "Nothing gives Python a `Series*`" in said
    answer = "- {function: series_init, argument: s, output: true}"
    assert answer in said
    import_header(header, f"{rules}rules:\n{answer}")
    assert {"use", "series_init"} <= ready().keys()
    import_header(header, rules + "functions: [{name: series_of_mine, return: Series*}]")
    assert "use" in ready()


def test_a_new_handle_holds_the_arrays_of_a_struct_or_asks():
    header = (
        textwrap.dedent(TYPES) + "typedef struct H H; H* h_new(Series s); H* h_open(const Series* s); void h_free(H*);"
    )
    rules = 'types: {H*: {handle: H, free: h_free}, Series: {struct: [size_t size, "double data[size]"]}}\n'
    assert "Does a handle still use the `const Series*`" in import_header(header, rules) and "h_open" not in ready()
    assert ready()["h_new"]["arguments"] == [{"arg": "Series s", "keep_alive": "true"}]
    import_header(header, rules + "rules: [{function: h_open, argument: s, keep_alive: false}]")
    assert ready()["h_open"]["arguments"] == ["const Series* s"]


OWNED = """
    #include <stdlib.h>
    typedef struct { size_t size; double* data; } Buffer;
    static inline Buffer* buffer_new(size_t size) {
      Buffer* b = (Buffer*)malloc(sizeof *b);
      b->data = (double*)calloc((b->size = size) + 1, sizeof(double));
      return b;
    }
    static inline void buffer_free(Buffer* b) { free(b->data); free(b); }
    static inline void buffer_mark(Buffer* b) { b->data[0] = 9; }
    static inline void buffer_get(Buffer* b, double** data, size_t* n) { *data = b->data, *n = b->size; }
    static inline double* buffer_data(Buffer* b, size_t* n) { return *n = b->size, b->data; }
    static inline void squares(int** values, size_t* n) {
      *values = (int*)malloc((*n = 3) * sizeof(int));
      for (int i = 0; i < 3; i++) (*values)[i] = i * i;
    }
"""


def test_memory_that_c_owns(tmp_path):
    said = flat(paste_all(OWNED))
    assert {"buffer_get", "buffer_data"} <= ready().keys()
    assert '{type: int**, argument: values, shape: "[n]", output: true, free: "?"}' in said
    offer = 'fields: [const size_t size, "double data[size]"], allocate: buffer_new(1)'
    rules = (tmp_path / "rules.yaml").read_text().replace("free: buffer_free", f"free: buffer_free, {offer}")
    rules += '  - {argument: values, shape: "[n]", output: true, free: free}\n'
    import_header(OWNED, rules + "  - {function: buffer_mark, argument: b, output: true}\n")
    m = cwrap.load(tmp_path / "lib.yaml")
    buffer = m.buffer_new(2)
    m.buffer_get(buffer)[0], m.buffer_data(buffer)[0][1] = 4, 5
    assert (buffer.data.tolist(), m.squares().tolist(), m.buffer_mark().data.tolist()) == ([4, 5], [0, 1, 4], [9])
