import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import samesong

NOBODY = 65534


def test_a_plain_user_runs_a_read_only_install(songs):
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
    try:
        subprocess.run([sys.executable, "-c", "import click"], cwd="/", check=True, **user)
    except (PermissionError, subprocess.CalledProcessError):
        pytest.skip("this Python is out of other users' reach")
    with tempfile.TemporaryDirectory() as scratch:
        site, home = Path(scratch, "site"), Path(scratch, "home")
        compiled = shutil.ignore_patterns("__pycache__")
        shutil.copytree(samesong.__path__[0], site / "samesong", ignore=compiled)
        song = shutil.copy(songs / "syne.wav", site)
        for path in (Path(scratch), site, *site.rglob("*")):
            path.chmod(0o555 if path != Path(scratch) else 0o755)
        home.mkdir()
        home.chmod(0o777)

        def run(*arguments):
            command = [sys.executable, "-m", "samesong", *arguments]
            return subprocess.check_output(command, cwd=site, env={"HOME": home}, text=True, **user)

        assert run("add", song).startswith("1 track added")
        assert f"The library in {home}" in run("check")
        assert list(home.rglob("*.nbi")) and not list(site.rglob("__pycache__"))
