import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import samesong
from samesong.alignment import gpu
from samesong.compute import Compute
from samesong.errors import UnavailableError
from tests.alignment.test_jobs import related_sequences

AUTO = Compute(threads=1)
SECOND = int(1 / gpu.CORE_CELL_SECONDS)  # cells
FRAMES = related_sequences(np.random.default_rng(0), [20, 25])


def test_small_work_loads_neither_cuda_nor_dask_nor_the_decoder():
    program = "import sys, samesong; samesong.pairwise([[range(12)] * 20]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "samesong.alignment.cpu" in loaded
    assert not {"av", "distributed", "numba.cuda", "samesong.alignment.gpu.launch"} & set(loaded)


def test_auto_starts_a_gpu_once_it_would_have_paid_off(simulated):
    chosen = [gpu.finder.choose(AUTO, SECOND * 3 // 4, 500**2) for _ in range(4)]
    assert chosen[:2] == [None, None] and chosen[2] is chosen[3] is not None
    assert gpu.finder.choose(AUTO, SECOND // 10, 500**2) is chosen[2]
    assert gpu.finder.choose(AUTO, 500**2, 500**2) is None
    assert gpu.finder.choose(AUTO, 10 * SECOND, 10 * SECOND) is None  # one long pair
    assert gpu.finder.choose(Compute(device="cpu"), 100 * SECOND, 500**2) is None


def test_a_missing_extra_is_named_only_when_asked_for(monkeypatch, caplog):
    caplog.set_level("INFO", "samesong")
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    monkeypatch.setattr(gpu, "finder", gpu.Finder())
    assert gpu.finder.choose(AUTO, 100 * SECOND, 500**2) is None
    assert not caplog.records
    with pytest.raises(UnavailableError, match="needs the 'cuda' extra"):
        samesong.pairwise(FRAMES, device="cuda")


def test_an_old_gpu_is_named(simulated, monkeypatch):
    turing = SimpleNamespace(compute_capability=(7, 5))
    monkeypatch.setattr(simulated.cuda, "get_current_device", lambda: turing)
    assert gpu.finder.choose(AUTO, 100 * SECOND, 500**2) is None
    with pytest.raises(UnavailableError, match=r"no usable NVIDIA GPU: .*7\.5"):
        samesong.pairwise(FRAMES, device="cuda")


def test_a_gpu_that_computes_wrongly_is_refused(simulated, monkeypatch):
    monkeypatch.setattr(simulated, "high_bytes", lambda words: words[:1])
    with pytest.raises(UnavailableError, match="it gave a wrong score"):
        samesong.pairwise(FRAMES, device="cuda")


def test_when_the_gpu_runs_out_of_memory_only_auto_goes_on(simulated, monkeypatch):
    def refuse(*arguments, **options):
        refusals.append(arguments)
        raise simulated.CudaError("out of memory")

    refusals = []
    gpu.finder.choose(Compute(device="cuda"), 0, 0)
    monkeypatch.setattr(simulated.cuda, "to_device", refuse)
    monkeypatch.setattr(gpu, "CORE_CELL_SECONDS", 1)
    rescued, on_cpu = (samesong.pairwise(FRAMES, device=device) for device in ("auto", "cpu"))
    assert refusals and rescued.dmax.tolist() == on_cpu.dmax.tolist()
    with pytest.raises(UnavailableError, match="the GPU failed: out of memory"):
        samesong.pairwise(FRAMES, device="cuda")
