import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

import samesong

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}


def a_python_for_anyone(environment):
    """This one or, if it lies in root's home, the system's of the same version."""
    for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
        with suppress(OSError, subprocess.CalledProcessError):
            subprocess.check_call([python, "-c", "import click"], env=environment, **NOBODY)
            return python
    pytest.skip("no Python is within another user's reach")


def test_a_plain_user_runs_a_read_only_install(songs):
    with tempfile.TemporaryDirectory() as scratch:
        site, home = Path(scratch, "site"), Path(scratch, "home")
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(samesong.__path__[0], site / "samesong", ignore=compiled)
        song = shutil.copy(songs / "syne.wav", site)
        home.mkdir()
        for path in (Path(scratch), site, *site.rglob("*")):
            path.chmod(0o555)
        home.chmod(0o777)
        packages = [path for path in sys.path if path.endswith("-packages")]
        environment = {"HOME": str(home), "PYTHONPATH": os.pathsep.join([str(site), *packages])}
        python = a_python_for_anyone(environment)

        def run(*arguments):
            command = [python, "-m", "samesong", *arguments]
            return subprocess.check_output(command, cwd=site, env=environment, text=True, **NOBODY)

        assert run("add", song).startswith("1 track added")
        assert f"The library in {home}" in run("check")
        assert list(home.rglob("*.nbi")) and not list(site.rglob("__pycache__"))
