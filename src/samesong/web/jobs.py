"""Work that outlasts a request. A client starts a job, asks how it is going, and may cancel it."""

import logging
import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from starlette.exceptions import HTTPException

from samesong import progress
from samesong.errors import SamesongError

KEPT = 64  # finished jobs

Document = dict[str, Any]


class _CancelledError(Exception):
    pass


@dataclass
class Job:
    """`done` of `total` steps of the task called `label` are behind it."""

    kind: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: str = "running"
    label: str = "Waiting"
    done: int = 0
    total: int = 0
    result: Document | None = None
    error: str | None = None
    cancelled: bool = False

    def run(self, work: Callable[[], Document]) -> None:
        try:
            self._advance(0)
            self.label = "Working"
            with progress.listening(self._task):
                self.result = work()
            self.state = "done"
        except _CancelledError:
            self.state = "cancelled"
        except (SamesongError, OSError) as error:
            self.error, self.state = str(error), "failed"
        except Exception as error:
            logging.getLogger("uvicorn.error").exception("A job failed.")
            self.error, self.state = f"an unexpected {error!r}", "failed"

    def to_json(self) -> Document:
        return dict(vars(self))

    @contextmanager
    def _task(self, label: str, total: int) -> Iterator[progress.Advance]:
        self.label, self.done, self.total = label, 0, total
        yield self._advance
        self.label, self.done, self.total = "Working", 0, 0

    def _advance(self, steps: int) -> None:
        if self.cancelled:
            raise _CancelledError
        self.done += int(steps)


class Jobs:
    """For use from the event loop alone, but for `running`."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}

    def start(self, kind: str, work: Callable[[], Document], pool: Executor) -> Job:
        for old in [job for job in self._jobs.values() if job.state != "running"][:-KEPT]:
            del self._jobs[old.id]
        job = Job(kind)
        self._jobs[job.id] = job
        pool.submit(job.run, work)
        return job

    def running(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.state == "running"]

    def __getitem__(self, name: str) -> Job:
        if name not in self._jobs:
            raise HTTPException(404, "no such job: the server may have been restarted")
        return self._jobs[name]
