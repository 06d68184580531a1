import sys

import pytest

from samesong.alignment import gpu
from samesong.compute import Compute
from samesong.errors import UnavailableError


@pytest.fixture
def simulated(monkeypatch):
    """Give samesong a simulated GPU, for this test alone. Yields the simulator."""
    pytest.importorskip("greenlet")
    from tests.alignment.gpu import simulator

    def take_modules():
        names = [name for name in sys.modules if name.startswith(f"{gpu.__name__}.")]
        for name in names:
            vars(gpu).pop(name.rpartition(".")[2], None)
        return {name: sys.modules.pop(name) for name in names}

    real = take_modules()
    sys.modules[f"{gpu.__name__}.toolkit"] = simulator
    monkeypatch.setattr(gpu, "find_spec", lambda name: True)
    monkeypatch.setattr(gpu, "finder", gpu.Finder())
    yield simulator
    take_modules()
    sys.modules.update(real)


@pytest.fixture(params=["simulated", "real"])
def launch(request):
    """The module that launches the kernels, on the simulator and then on a GPU if there is one."""
    if request.param == "simulated":
        request.getfixturevalue("simulated")
    try:
        gpu.finder.choose(Compute(device="cuda"), 0, 0)
    except UnavailableError as error:
        if request.param == "simulated":
            raise
        pytest.skip(str(error))
    return sys.modules[f"{gpu.__name__}.launch"]
