"""Refusing the parts of a request that FastAPI would mangle or silently ignore."""

import os
from urllib.parse import parse_qsl

from fastapi import Request

from samesong.errors import InputError
from samesong.web.guard import BATCH_ROUTE, takes_upload


def nameable(text: str) -> str:
    """Text that could be an id or a path. Surrogates that stand for a path's bytes are allowed."""
    if "\0" in text:
        raise InputError("no id or path has a NUL in it")
    try:
        os.fsencode(text)
    except UnicodeEncodeError as error:
        raise InputError(f"no id or path has {text[error.start]!a} in it") from error
    return text


async def check_request(request: Request) -> None:
    """A query is UTF-8 with no NUL and no repeats, and a form holds one `file` and nothing else."""
    try:
        query = parse_qsl(request.scope["query_string"].decode(), True, errors="strict")
    except UnicodeDecodeError as error:
        advice = "name a track by its id if its path is not"
        raise InputError(f"the query must be UTF-8: {advice}") from error
    seen = set()
    for name, value in query:
        if "\0" in name + value:
            raise InputError(f"query {name!r}: it has a NUL in it")
        if name in seen:
            raise InputError(f"query {name!r}: it is given twice")
        seen.add(name)
    if takes_upload(request.method, path := request.scope["path"]):
        fields = [name for name, _ in (await request.form()).multi_items()]  # parsed already
        if len(set(fields) if path == BATCH_ROUTE else fields) > 1:
            raise InputError(f"send one field, 'file', not {fields}: options go in the query")
