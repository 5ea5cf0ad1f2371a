"""A fresh environment outside the checkout, with the package and only what it declares."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]


def pip(python, *words):
    command = [sys.executable, "-m", "pip", "--python", python, "--quiet", *words]
    subprocess.run(command, check=True, cwd=python.parent)


def built_wheel(folder):
    """From a copy of what git would ship, so that no stale build folder can add to it."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "source" / name)
    options = ["--no-deps", "--no-build-isolation", "--wheel-dir", folder]
    pip(Path(sys.executable), "wheel", *options, folder / "source")
    shutil.rmtree(folder / "source")
    return next(folder.glob("*.whl"))


class Environment:
    """`how` is "wheel" or "git", for pip to fetch what is needed. By default ours is linked in."""

    def __init__(self, folder, how):
        venv.create(folder / "venv", symlinks=True, with_pip=bool(how))
        self.python, self._how, self._linked = folder / "venv/bin/python", how, set()
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        if how:
            pip(self.python, "install", f"torch=={metadata.version('torch').partition('+')[0]}")
        package = f"git+{ROOT.as_uri()}" if how == "git" else built_wheel(folder)
        pip(self.python, "install", *([] if how else ["--no-deps"]), package)
        self._package = next(metadata.distributions(name="endostream", path=[str(self.site)]))
        if not how:
            self._link_needs(self._package, "")

    def add_extra(self, extra, advised_command):
        if self._how:
            subprocess.run(advised_command, shell=True, check=True, cwd=self.python.parent)
        else:
            self._link_needs(self._package, extra)

    def _link_needs(self, package, extra):
        for need in map(Requirement, package.requires or ()):
            if need.marker is None or need.marker.evaluate({"extra": extra}):
                for each in {(need.name, name) for name in ("", *need.extras)} - self._linked:
                    self._linked.add(each)
                    self._link(metadata.distribution(need.name))
                    self._link_needs(metadata.distribution(need.name), each[1])

    def _link(self, package):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (self.site / name).exists():
                (self.site / name).symlink_to(package.locate_file(name))
