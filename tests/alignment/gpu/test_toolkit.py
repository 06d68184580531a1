"""The simulator runs the kernels as Python. This checks that NVIDIA's compiler takes them too."""

import numba
import pytest

from samesong.alignment.gpu.layout import JOB

pytest.importorskip("numba_cuda")


def test_kernels_compile_without_a_gpu(monkeypatch):
    from numba import cuda, types

    from samesong.alignment.gpu import OLDEST, graded, plot, recurrence, similarity

    class Device:
        compute_capability = OLDEST, 0

    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", Device)
    jobs, chosen, words = numba.from_dtype(JOB)[::1], types.int64[::1], types.uint32[::1]
    closest = jobs, chosen, types.boolean, types.float64, words, words
    best = jobs, chosen, types.UniTuple(types.int32, 3), words, types.int32[::1]
    for kernel, arguments in [
        (similarity.copy_frames, (words, types.int64, types.int64, jobs, words)),
        (plot.closest_kernel(3, 9, True), closest),
        (plot.closest_kernel(9, 6, False), closest),
        (recurrence.recurrence_kernel(False, True), best),
        (recurrence.recurrence_kernel(True, False), best),
        (graded.graded_kernel(9, 1), best),
    ]:
        ptx, _ = cuda.compile_ptx(kernel.py_func, arguments, cc=(OLDEST, 0), abi="numba")
        assert ".entry" in ptx
        assert ".local" not in ptx  # a thread's arrays all became registers
