"""The errors that samesong raises on purpose. Each reads as one line."""

from dataclasses import dataclass


class SamesongError(Exception):
    """Base of every error that a user can act on."""


class InputError(SamesongError, ValueError):
    """An argument, list or table that cannot be used."""


class AudioError(SamesongError):
    """A recording that cannot be analysed."""

    def __init__(self, path: str, reason: str) -> None:
        super().__init__(path, reason)
        self.path = path
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


@dataclass(frozen=True)
class Skipped:
    """A file that was left out, and why."""

    path: str
    reason: str


class LibraryError(SamesongError):
    """A library that cannot be opened, read or written."""


class UnavailableError(SamesongError):
    """An extra, a model, a GPU or a cluster that was asked for and is not there."""
