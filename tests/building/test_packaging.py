"""cwrap's own wheel, and a package that `cwrap init` starts."""

import os
import shutil
import site
import sys
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

from cwrap import scaffold
from support import ROOT, command, run, write


def virtual_environment(folder):
    """It sees this one's packages, but not its .pth files, and so not the editable cwrap."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (next(folder.glob("lib/*/site-packages")) / "outer.pth").write_text("\n".join(site.getsitepackages()))
    return folder / "bin/python"


def install(python, *arguments):
    run(
        python,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        *arguments,
    )


@pytest.fixture(scope="module")
def cwrap_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cwrap")
    shutil.copytree(ROOT / "tools", folder / "tools", ignore=shutil.ignore_patterns("*.egg-info", "__pycache__"))
    for name in ("setup.py", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    run(sys.executable, "-m", "build", "--no-isolation", folder)
    return next(folder.glob("dist/*.whl"))


@pytest.fixture(scope="module")
def builder(tmp_path_factory, cwrap_wheel):
    python = virtual_environment(tmp_path_factory.mktemp("builder"))
    install(python, cwrap_wheel)
    return python


@pytest.fixture
def package(tmp_path, builder):
    folder = tmp_path / "Été kernels"
    run(builder, "-m", "cwrap", "init", folder, cwd=tmp_path)
    return folder


def test_cwraps_wheel_is_pure_and_complete(cwrap_wheel):
    assert cwrap_wheel.name.endswith("-py3-none-any.whl")
    tools = ROOT / "tools"
    expected = {path.relative_to(tools).as_posix() for path in (tools / "cwrap").rglob("*.*") if path.suffix != ".pyc"}
    assert {name for name in zipfile.ZipFile(cwrap_wheel).namelist() if name.startswith("cwrap/")} == expected


def test_init_names_the_cwrap_that_ran_it(package, cwrap_wheel):
    assert f'"cwrap-codegen @ {cwrap_wheel.as_uri()}"' in (package / "pyproject.toml").read_text()


def test_from_sdist_to_a_typed_abi3_wheel_that_needs_no_cwrap(package, builder, tmp_path):
    plugin = (
        "import cwrap\nclass P(cwrap.Plugin):\n    def process_module(self, module, out): out.add('stub', '# from P')"
    )
    write(package, {"plugins/p.py": plugin, "more/base.yaml": "plugins: [../plugins/p.py:P]", "csrc/private.h": ""})
    for name, old, new in (
        ("kernels.yaml", "functions:", "extends: more/base.yaml\nfunctions:"),
        ("csrc/kernels.c", "\n\n", '\n#include "private.h"\n'),
        ("setup.py", '"kernels.yaml"', '"kernels.yaml", abi3=True'),
    ):
        (package / name).write_text((package / name).read_text().replace(old, new))
    run(
        builder, "-m", "build", "--no-isolation", "--skip-dependency-check", cwd=package
    )  # the wheel is built from the sdist
    with tarfile.open(next(package.glob("dist/*.tar.gz"))) as sdist:
        assert any(name.endswith("csrc/private.h") for name in sdist.getnames())
    wheel = next(package.glob("dist/ete_kernels-0.1.0-cp311-abi3-*.whl"))
    contents = zipfile.ZipFile(wheel)
    assert {"ete_kernels/_kernels.abi3.so", "ete_kernels/py.typed"} < set(contents.namelist())
    assert b"# from P" in contents.read("ete_kernels/_kernels.pyi")
    run(sys.executable, "-m", "abi3audit", "--strict", wheel)

    user = virtual_environment(tmp_path / "user")
    install(user, wheel)
    assert (
        "No module named" in run(user, "-c", "import cwrap", cwd=tmp_path, env={"PYTHONPATH": ""}, check=False).stderr
    )
    assert "2 passed" in run(user, "-m", "pytest", "-q", "-p", "no:cacheprovider", cwd=package).stdout


def test_an_editable_install(package, builder, cwrap_wheel, tmp_path):
    python = virtual_environment(tmp_path / "editable")
    install(python, cwrap_wheel)
    install(python, "--editable", package)
    assert "2 passed" in run(python, "-m", "pytest", "-q", cwd=package).stdout
    assert (package / "src/ete_kernels/_kernels.pyi").exists()


def test_extension_keywords_and_a_change_of_abi(package, builder):
    files = {"kernels.yaml": "module: ete_kernels._kernels\nheaders: [f.h]\nfunctions: [{name: f, return: int}]"}
    write(package, {**files, "inc/f.h": "int f();", "f.cpp": '#include "f.h"\nint f() { return VALUE; }'})
    original = (package / "setup.py").read_text()
    for value, abi3 in ((1, False), (2, True)):
        keywords = f'sources=["f.cpp"], include_dirs=["inc"], define_macros=[("VALUE", "{value}")], abi3={abi3}'
        (package / "setup.py").write_text(original.replace('"kernels.yaml"', f'"kernels.yaml", {keywords}'))
        run(builder, "setup.py", "build_ext", "--inplace", cwd=package)
        assert (
            run(builder, "-c", "import ete_kernels; print(ete_kernels.f())", cwd=package / "src").stdout == f"{value}\n"
        )
    assert [path.name for path in package.glob("build/lib*/*/*.so")] == ["_kernels.abi3.so"]


def test_a_fault_in_a_package_has_no_traceback(package, builder):
    (package / "kernels.yaml").write_text("functions: [{nmae: f}]")
    result = run(builder, "setup.py", "build_ext", cwd=package, check=False)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    assert "kernels.yaml:1:14: error" in result.stderr


def test_init_overwrites_nothing(tmp_path):
    write(tmp_path, {"mine/setup.py": "# mine"})
    result = command("init", tmp_path / "mine", check=False)
    assert (result.returncode, "would overwrite" in result.stderr) == (1, True)
    assert os.listdir(tmp_path / "mine") == ["setup.py"]


@pytest.mark.parametrize("name", ["2fast", "class", "json", "数"])
def test_init_refuses_a_name_that_python_cannot_import(tmp_path, name):
    with pytest.raises(Exception, match="cannot name|would clash"):
        scaffold.package_name(tmp_path / name)


def test_the_options_of_build_ext_and_a_top_level_stub(package, builder, tmp_path):
    text = "module: alone\nheaders: [f.h]\nfunctions: [{name: f, return: int, arguments: [CONSTANT VALUE]}]"
    write(package, {"kernels.yaml": text, "inc/f.h": "int f(int);", "lib/f.c": "int f(int x) { return x + 1; }"})
    run("cc", "-fPIC", "-c", "f.c", cwd=package / "lib")
    run("ar", "rc", "libf.a", "f.o", cwd=package / "lib")
    options = ["-I", "inc", "-L", "lib", "-l", "f", "-D", "VALUE=6"]
    run(builder, "setup.py", "build_ext", *options, "bdist_wheel", cwd=package)
    user = virtual_environment(tmp_path / "user")
    install(user, next(package.glob("dist/*.whl")))
    write(tmp_path, {"use.py": "import alone, typing\nprint(typing.assert_type(alone.f(), int))"})
    assert run(user, "use.py", cwd=tmp_path).stdout == "7\n"
    run(user, "-m", "mypy", "--strict", "use.py", cwd=tmp_path)


def test_a_local_git_address_gains_a_host(monkeypatch):
    origin = '{"url": "file:///src/cwrap", "vcs_info": {"vcs": "git", "commit_id": "abc"}}'
    monkeypatch.setattr("importlib.metadata.distribution", lambda _: SimpleNamespace(read_text=lambda _: origin))
    assert scaffold.build_requirement() == "cwrap-codegen @ git+file://localhost/src/cwrap@abc"
