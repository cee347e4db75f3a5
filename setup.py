"""The package is pure Python. `python setup.py build_ext --inplace` also builds the reference modules."""

import sys
from pathlib import Path

from setuptools import find_namespace_packages, setup

reference = {}
if "build_ext" in sys.argv:
    sys.path.insert(0, str(Path(__file__).parent / "tools"))
    from cwrap.setuptools import CwrapExtension, build_ext

    reference = {
        "cmdclass": {"build_ext": build_ext},
        "ext_modules": [
            CwrapExtension("declarations/kernels.yaml", generated="generated"),
            CwrapExtension("declarations/tensor.cwrap", target="pybind11", generated="generated"),
        ],
    }

setup(
    packages=find_namespace_packages("tools", include=["cwrap", "cwrap.*"]),
    package_dir={"cwrap": "tools/cwrap"},
    **reference,
)
