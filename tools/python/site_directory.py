# SPDX-License-Identifier: GPL-2.0
"""Print where this interpreter's packages go under the PREFIX that is given."""
import os
import site
import sys
import sysconfig


def site_directory(prefix: str) -> str:
    # The default prefix stands for the place where pip would install.
    if prefix == "/usr/local":
        return sysconfig.get_path("platlib")
    # Distributions name these as they like: Debian's is lib/python3/dist-packages.
    for directory in site.getsitepackages():
        if directory.startswith(os.path.join(prefix, "lib")):
            return directory
    scheme = "posix_user" if prefix == site.getuserbase() else "posix_prefix"
    return sysconfig.get_path("platlib", scheme, {"platbase": prefix})


print(site_directory(os.path.normpath(sys.argv[1])))
