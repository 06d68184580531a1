import os
import subprocess
import sys

import numba

import samesong.jit  # noqa: F401 (it listens to every compilation)

CALLER = """
from callee import FACTOR
from samesong.jit import lean_kernel

@lean_kernel
def scale(value):
    return FACTOR * value
"""
PROGRAM = "from caller import scale; print(scale(7), scale.stats.cache_hits.total())"


def test_the_cache_is_used_until_another_file_changes(tmp_path):
    def run(factor):
        (tmp_path / "callee.py").write_text(f"FACTOR = {factor}\n")
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-c", PROGRAM]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(2), run(2), run(30)] == [["14", "0"], ["14", "1"], ["210", "0"]]


def test_a_function_without_a_module_still_compiles():
    assert numba.njit(eval("lambda value: value + 1", {}))(1) == 2
