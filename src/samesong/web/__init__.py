"""The web page and the HTTP API: parse, call, present. Importing this needs the `web` extra."""

from samesong.extras import require

for _module in ("fastapi", "prometheus_client", "python_multipart", "uvicorn"):
    require(_module, extra="web")
