"""Whole libraries from their headers, by rules alone."""

import gc
import re
import sqlite3
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import scipy.stats
import zstandard

import cwrap
from support import command

HERE = Path(__file__).parent
TEXT = b"".join(b"line %d of the text\n" % (i % 37) for i in range(2000))


def imported(name, header, package, share):
    @pytest.fixture(scope="module")
    def built(tmp_path_factory):
        rules, draft = HERE / f"{name}.rules.yaml", tmp_path_factory.mktemp(name) / f"{name}_c.yaml"
        said = command("import", header, "--rules", rules, "-o", draft, check=False).stderr
        if "was not found" in said:
            pytest.skip(f"needs the Debian package {package}")
        ready, still_open = map(int, re.search(r"(\d+) ready, (\d+) with", said).groups())
        left_out = sum(map(int, re.findall(r"left out (\d+)", said)))
        assert ready >= share * (ready + still_open + left_out)
        assert "warning" not in said and len(rules.read_text().splitlines()) <= 40
        return cwrap.load(draft)

    return built


bessel = imported("bessel", "gsl/gsl_sf_bessel.h", "libgsl-dev", 0.95)
stats = imported("stats", "gsl/gsl_statistics_double.h", "libgsl-dev", 0.95)
blas = imported("blas", "gsl/gsl_blas.h", "libgsl-dev", 0.95)
lz4 = imported("lz4", "lz4.h", "liblz4-dev", 0.7)
zstd = imported("zstd", "zstd.h", "libzstd-dev", 0.7)
sql = imported("sqlite", "sqlite3.h", "libsqlite3-dev", 0.5)


def test_bessel_functions_against_scipy(bessel):
    assert bessel.J0(1.5) == pytest.approx(scipy.special.j0(1.5))
    assert bessel.Knu_e(0.3, 2).val == pytest.approx(scipy.special.kv(0.3, 2))
    np.testing.assert_allclose(bessel.In_array(2, 5, 1.5), scipy.special.iv(range(2, 6), 1.5))
    np.testing.assert_allclose(bessel.jl_array(3, 1.5), scipy.special.spherical_jn(range(4), 1.5))
    with pytest.raises(ArithmeticError, match="domain"):
        bessel.Y0_e(-1)
    with pytest.raises(ValueError, match="nmax is below nmin"):
        bessel.Jn_array(3, 2, 1.0)


def test_statistics_against_numpy(stats):
    x, y = np.random.default_rng(0).normal(size=(25, 2)).T
    assert (stats.mean(x), stats.variance(x)) == pytest.approx((x.mean(), x.var(ddof=1)))
    assert stats.wmean(abs(y), x) == pytest.approx(np.average(x, weights=abs(y)))
    assert stats.spearman(x, y) == pytest.approx(scipy.stats.spearmanr(x, y).statistic)
    assert stats.ttest(x, y[:7]) == pytest.approx(scipy.stats.ttest_ind(x, y[:7]).statistic)
    assert stats.mad0(x) == pytest.approx(scipy.stats.median_abs_deviation(x))
    assert (stats.minmax_index(x), stats.select(x.copy(), 3)) == ((x.argmin(), x.argmax()), np.sort(x)[3])
    with pytest.raises(IndexError):
        stats.max(x[:0])


def test_blas_on_slices_against_numpy(blas):
    rng = np.random.default_rng(0)
    a, x, y = rng.normal(size=(5, 6))[1:, :3], rng.normal(size=6)[::2], np.zeros(8)
    blas.dgemv("CblasNoTrans", 1, a, x, 0, y[::2])
    np.testing.assert_allclose(y[::2], a @ x)
    z = a + 1j * a[::-1]
    assert blas.zdotc(z[:, 0], z[:, 1]) == pytest.approx(np.vdot(z[:, 0], z[:, 1]))
    assert (blas.ddot(x, x), blas.idamax(x)) == pytest.approx((x @ x, abs(x).argmax()))
    with pytest.raises(ValueError, match="not conformant"):
        blas.dgemv("CblasTrans", 1, a, x, 0, y)


def test_lz4_against_arrow(lz4):
    codec = pytest.importorskip("pyarrow").Codec("lz4_raw")
    for packed in (lz4.compress_default(TEXT), lz4.compress_fast_extState(TEXT, 3)):
        assert codec.decompress(packed, len(TEXT), asbytes=True) == TEXT
    assert lz4.decompress_safe(codec.compress(TEXT, asbytes=True), len(TEXT)) == TEXT
    with pytest.raises(lz4.Error, match="too large"):
        lz4.decompress_safe(packed, 10)
    with pytest.warns(DeprecationWarning, match="use LZ4_compress_default"):
        assert lz4.compress(TEXT) == lz4.compress_default(TEXT)


def test_an_lz4_stream_holds_its_dictionary(lz4):
    dictionary = bytearray(TEXT[:900])
    with lz4.createStream() as stream:
        lz4.loadDict(stream, dictionary)
        with pytest.raises(BufferError):
            dictionary.clear()
        packed = lz4.compress_fast_continue(stream, TEXT, 1)
    assert lz4.decompress_safe_usingDict(packed, len(TEXT), dictionary) == TEXT
    dictionary.clear()


def test_zstd_against_another_binding(zstd):
    assert zstandard.decompress(zstd.compress(TEXT)) == TEXT
    packed = zstandard.compress(TEXT)
    assert zstd.decompress(zstd.getFrameContentSize(packed), packed) == TEXT
    compressor = zstd.createCCtx()
    zstd.CCtx_setParameter(compressor, "c_checksumFlag", 1)
    zstd.CCtx_refCDict(compressor, zstd.createCDict(TEXT[:900]))
    gc.collect()
    packed = zstd.compress2(compressor, TEXT)
    assert zstandard.get_frame_parameters(packed).has_checksum
    assert zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(TEXT[:900])).decompress(packed) == TEXT
    zstd.freeCStream(compressor)
    assert compressor.closed
    with pytest.raises(zstd.Error, match="Unknown frame"):
        zstd.decompress(10, b"no frame at all")


def test_zstd_streams_through_its_buffer_structs(zstd):
    packed, pieces = zstandard.compress(TEXT), []
    with zstd.createDCtx() as stream:
        while packed:
            _, made, taken = zstd.decompressStream(stream, packed[:50])
            pieces.append(made)
            packed = packed[taken:]
    assert b"".join(pieces) == TEXT


def test_sqlite_against_the_standard_library(sql, tmp_path):
    path, rows = tmp_path / "data.db", []
    with sql.open(path) as database:
        sql.exec(database, "create table t(number, word, data)")
        with sql.prepare_v2(database, "insert into t values (?, ?, ?)") as insert:
            sql.bind_int64(insert, 1, 2**40), sql.bind_text(insert, 2, b"two"), sql.bind_blob(insert, 3, b"\0\1")
            assert sql.step(insert) == sql.DONE
        sql.exec(database, "select word from t", lambda values, names: rows.append((values, names)) or 0)
        query = sql.prepare_v2(database, "select * from t")
    assert sql.step(query) == sql.ROW  # it has kept its database open
    found = sql.column_int64(query, 0), sql.column_text(query, 1), sql.column_blob(query, 2)
    assert [found] == sqlite3.connect(path).execute("select * from t").fetchall() == [(2**40, "two", b"\0\1")]
    assert rows == [(["two"], ["word"])]
    with pytest.raises(sql.Error, match="unable to open"):
        sql.open(tmp_path / "no" / "folder")
