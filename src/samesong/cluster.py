"""A Dask cluster. Its workers need samesong, and none of the client's files."""

import threading
import time
import uuid
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any
from weakref import WeakKeyDictionary

from samesong import extras
from samesong.errors import SamesongError, UnavailableError

distributed: Any = extras.require("distributed", extra="cluster")

CONNECT_SECONDS = 3
WORKER_SECONDS = 60  # how long a cluster may have no worker: enough to start or restart one
CHECK_SECONDS = 5  # between looks at the workers while a result is awaited
NOTICE_SECONDS = 1  # for the scheduler to notice that a worker has died


class CrashError(UnavailableError):
    """Every worker that tried a task died."""


class Cluster:
    """A connection to a scheduler. Dask runs a lost worker's tasks again on another."""

    def __init__(self, address: str) -> None:
        self.address = address
        self._lock = threading.Lock()
        self._names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
        self._sent: set[str] = set()
        try:
            self.client = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False, name="samesong"
            )
        except (OSError, ValueError) as error:
            reason = str(error.__cause__ or error).rpartition(": ")[2]
            raise UnavailableError(
                f"cannot reach a Dask scheduler at {address}: {reason}"
            ) from error
        with self._failures():
            self.client.register_plugin(_Sweeper())

    def threads(self) -> int:
        """How many tasks the workers run at once. Waits until there is a worker."""
        with self._failures():
            try:
                self.client.wait_for_workers(1, timeout=WORKER_SECONDS)
            except TimeoutError as error:
                raise UnavailableError(
                    f"the Dask scheduler at {self.address} has no workers: "
                    f"start some with `dask worker {self.address}`"
                ) from error
            return sum(self.client.nthreads().values()) or 1

    def share(self, value: object) -> str:
        """Give `value` to every worker, present and future, once. Tasks get it from `shared`.

        It is a plugin, since Dask drops idle copies of ordinary data and loses it with its workers.
        """
        with self._lock, self._failures():
            for name in self._sent - set(self._names.values()):  # their values no longer exist
                self._sent.remove(name)
                with suppress(OSError):  # a worker died meanwhile; the others were still told
                    self.client.unregister_worker_plugin(name)
            if value not in self._names:
                name = f"{self.client.id}/{uuid.uuid4().hex}"
                self._send(_Parcel(value), name)
                self._names[value] = name
                self._sent.add(name)
            return self._names[value]

    def _send(self, parcel: "_Parcel", name: str) -> None:
        """Dask gives up if a worker dies meanwhile. Try again for as long as that is the cause."""
        while True:
            workers = self.client.nthreads().keys()
            try:
                self.client.register_plugin(parcel, name=name)
                return
            except OSError:
                time.sleep(NOTICE_SECONDS)
                if workers <= self.client.nthreads().keys():
                    raise

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A future, for `result`. The scheduler holds the arguments until it is dropped."""
        with self._failures():
            key = f"{function.__name__.strip('_')}-{uuid.uuid4().hex}"
            return self.client.submit(_call, _VERSION, function, *arguments, key=key)

    def result(self, future: Any) -> Any:
        with self._failures():
            while True:
                try:
                    return future.result(timeout=CHECK_SECONDS)
                except TimeoutError:
                    self.threads()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        where = f"the Dask cluster at {self.address}"
        try:
            yield
        except distributed.KilledWorker as error:
            raise CrashError(f"one task killed several workers of {where}") from error
        except ImportError as error:
            raise UnavailableError(f"install samesong throughout {where}: {error}") from error
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise UnavailableError(f"lost {where}: {' '.join(str(error).split())}") from error


_VERSION = version("samesong")
_clusters: dict[str, Cluster] = {}
_connecting = threading.Lock()

warnings.filterwarnings("ignore", "Sending large graph")  # an audio file; `submit` says why


def connect(address: str) -> Cluster:
    """The process's one connection to a scheduler, made again if it was lost."""
    with _connecting:
        if address not in _clusters or _clusters[address].client.status != "running":
            _clusters[address] = Cluster(address)
        return _clusters[address]


def shared(name: str) -> Any:
    """In a task, the value that `Cluster.share` gave this name."""
    return distributed.get_worker().plugins[name].value


def _call(wanted: str, function: Callable[..., Any], *arguments: Any) -> Any:
    worker = f"the Dask worker at {distributed.get_worker().address}"
    if wanted != _VERSION:
        raise UnavailableError(f"{worker} has samesong {_VERSION}, not {wanted}")
    try:
        return function(*arguments)
    except (SamesongError, OSError) as error:
        # The client would take a worker's OSError for a lost connection, or for its own timeout.
        raise UnavailableError(f"on {worker}: {error}") from error


class _Parcel(distributed.WorkerPlugin):  # type: ignore[misc]
    def __init__(self, value: object) -> None:
        self.value = value


class _Sweeper(distributed.SchedulerPlugin):  # type: ignore[misc]
    """Takes back what a client shared when it leaves, even if it was killed."""

    name = "samesong"
    idempotent = True

    def remove_client(self, scheduler: Any, client: str) -> None:
        for name in list(scheduler.worker_plugins):
            if name.startswith(f"{client}/"):
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)
