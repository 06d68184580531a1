"""What the routes share."""

import json
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import JSONResponse

from samesong.web.workspace import Workspace

WORDS = {True: "confirmed", False: "rejected", None: None}


class Json(JSONResponse):
    """Escaped to ASCII, as `--json` prints it: a path's bytes need not be UTF-8."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


Space = Annotated[Workspace, Depends(_workspace)]
