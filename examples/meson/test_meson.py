"""A wheel that Meson builds from a declaration."""

from pathlib import Path

from support import python, unpacked_wheel


def test_a_wheel_through_meson_python(tmp_path):
    installed = unpacked_wheel(Path(__file__).parent, tmp_path)
    assert python("import halves; print(halves.half(3))", cwd=installed) == "1.5"
    assert "def half" in (installed / "halves.pyi").read_text()
