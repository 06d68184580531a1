import os
import subprocess
import sys

import numba
import pytest

import samesong.jit  # noqa: F401 (it listens to every compilation)

CALLER = """
from callee import FACTOR
from samesong.jit import lean_kernel

@lean_kernel
def scale(value):
    return FACTOR * value
"""
PROGRAM = "from caller import scale; print(scale(7), scale.stats.cache_hits.total())"
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "


@pytest.fixture
def run(tmp_path):
    """Seven times a factor from another file, and whether the kernel came from the cache."""

    def run(factor=2, first=""):
        (tmp_path / "callee.py").write_text(f"FACTOR = {factor}\n")
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", first + PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    return run


def test_the_cache_is_used_until_another_file_changes(run):
    assert [run(2), run(2), run(30)] == [["14", "0"], ["14", "1"], ["210", "0"]]


def test_a_full_disk_or_a_file_cut_short_only_costs_a_compilation(run, tmp_path):
    assert [run(first=FULL_DISK), run()] == [["14", "0"]] * 2
    for pattern, size in (("*.nbc", 100), ("*.nbi", 0)):
        (file,) = tmp_path.rglob(pattern)
        os.truncate(file, size)
        assert run() == ["14", "0"]
    assert run() == ["14", "1"]


def test_a_function_without_a_module_still_compiles():
    assert numba.njit(eval("lambda value: value + 1", {}))(1) == 2
