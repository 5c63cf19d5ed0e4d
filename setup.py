# SPDX-License-Identifier: GPL-2.0
"""The Python package for pip. make compiles it, so that it has the flags of every other build."""
import os
import re
import sys
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

BUILT = "build/python/kbloom/_core.abi3.so"
SCRATCH = "build/pip"
# A source distribution has these files.
INPUTS = ["Makefile", "dkms.conf", "tools/**/Makefile", "kmod/**/*.[ch]", "uapi/**/*.h",
          "tools/cli/basics.h", "tools/lib/**/*.[ch]", "tools/python/*.[ch]"]


class BuildWithMake(build_ext):
    def build_extension(self, extension: Extension) -> None:
        target = self.get_ext_fullpath(extension.name)
        self.spawn(["make", f"-j{len(os.sched_getaffinity(0))}", f"PYTHON={sys.executable}", BUILT])
        self.mkpath(os.path.dirname(target))
        self.copy_file(BUILT, target)


sources = sorted(path for pattern in INPUTS for path in glob(pattern, recursive=True))
os.makedirs(SCRATCH, exist_ok=True)
setup(
    version=re.findall(r"(?m)^PACKAGE_VERSION=(.*)", Path("dkms.conf").read_text())[0],
    package_dir={"": "tools/python"},
    packages=["kbloom"],
    package_data={"kbloom": ["py.typed", "*.pyi"]},
    ext_modules=[Extension("kbloom._core", sources, py_limited_api=True)],
    cmdclass={"build_ext": BuildWithMake},
    options={"build": {"build_base": SCRATCH, "force": True}, "egg_info": {"egg_base": SCRATCH},
             "bdist_wheel": {"py_limited_api": "cp311"}},
)
