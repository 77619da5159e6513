"""Build a release or the working tree as a wheel, and install it in a scratch environment."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

from support import REPOSITORY, require
from support.user import FOR_DOWNLOADS, UV, copy_working_tree, run

# Read on import, before tests scrub the environment. uv needs these to get the build backend.
FOR_UV = {
    name: value
    for name, value in os.environ.items()
    if name.upper().startswith((*FOR_DOWNLOADS, "HOME", "PATH", "UV_CACHE_DIR", "XDG_"))
}


def build_release(commit, folder):
    found = subprocess.run(["git", "cat-file", "-e", commit], cwd=REPOSITORY, capture_output=True)
    require(found.returncode == 0, f"needs the commit {commit}: run `git fetch --unshallow`")
    folder.mkdir()
    run("git", "archive", "--output", folder / "source.tar", commit, cwd=REPOSITORY)
    run("tar", "-xf", "source.tar", cwd=folder)
    return build_wheel(folder)


def build_working_tree(folder):
    copy_working_tree(folder)
    return build_wheel(folder)


def build_wheel(source):
    run(UV, "build", "--wheel", "--python", sys.executable, cwd=source, env=FOR_UV)
    (wheel,) = source.glob("dist/*.whl")
    return wheel


class Venv:
    """A virtual environment with its own compile-wiki. It borrows the dependencies of the one we run in."""

    def __init__(self, folder):
        self.bin, self.python = folder / "bin", folder / "bin/python"
        run(UV, "venv", "--python", sys.executable, folder, env=FOR_UV)
        (self.packages,) = folder.glob("lib/*/site-packages")
        # Python does not follow the .pth files of a folder added this way, so it cannot see the checkout.
        (self.packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def install(self, wheel):
        options = "--no-deps", "--reinstall", "--no-cache"
        run(UV, "pip", "install", *options, "--python", self.python, wheel, env=FOR_UV)
        imported = run(self.python, "-I", "-c", "import compile_wiki; print(compile_wiki.__file__)")
        assert Path(imported.strip()).is_relative_to(self.packages), imported
