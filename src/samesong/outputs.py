"""Checking the place for a result before the work starts, so that no user's file is replaced."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from samesong.errors import InputError

HEAD_BYTES = 1 << 20  # of a file, within which an earlier result shows what it is


def check_output(file: Path, kind: str, signature: bytes, *, inputs: Iterable[Path] = ()) -> None:
    """Raise `InputError` unless `file` is new, empty, or an earlier result of the same kind.

    Such a result begins with a match of the regular expression `signature`, and `kind` names it in
    the message. None of the run's `inputs` is replaced, whatever it holds.
    """
    if file.is_dir() or not os.access(file if file.exists() else file.parent, os.W_OK):
        raise InputError(f"{file}: cannot be written: name a file in a folder that exists")
    if not file.is_file():  # it is new, or a pipe or device such as /dev/stdout
        return
    if any(os.path.exists(path) and file.samefile(path) for path in inputs):  # noqa: PTH110
        raise InputError(f"{file}: that would overwrite an input")
    with file.open("rb") as old:
        head = old.read(HEAD_BYTES)
    if head and not re.match(signature, head, re.DOTALL):
        raise InputError(f"{file}: it exists and is not {kind}: name another file, or delete it")
