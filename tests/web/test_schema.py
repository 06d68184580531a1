"""Generated requests get no 500, and only answers that the OpenAPI document describes."""

import pytest

schemathesis = pytest.importorskip("schemathesis")

from hypothesis import HealthCheck, given, settings  # noqa: E402
from schemathesis.checks import not_a_server_error  # noqa: E402
from schemathesis.specs.openapi import checks  # noqa: E402

from tests.web.test_service import until  # noqa: E402

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = 12  # for each route, valid and invalid


def test_every_route_keeps_to_its_description(stocked, start, connect, tmp_path):
    client = connect(start(queue=1000))
    until(lambda: client.get("/api/ready").status_code == 200)
    schema = schemathesis.openapi.from_dict(client.get("/api/openapi.json").json())
    headers = {"Authorization": client.headers["Authorization"]}
    operations = [result.ok() for result in schema.get_all_operations()]
    assert len(operations) > 20
    for operation in operations:
        for mode in schemathesis.GenerationMode:
            if mode.is_negative and not (operation.query or operation.body):
                continue

            @given(case=operation.as_strategy(generation_mode=mode))
            @settings(
                max_examples=EXAMPLES,
                derandomize=True,
                database=None,
                deadline=None,
                suppress_health_check=list(HealthCheck),
            )
            def attempt(case):
                if isinstance(case.body, dict) and isinstance(case.body.get("path"), str):
                    # An add must not wander over this machine's own folders.
                    case.body["path"] = f"{tmp_path}/a{case.body['path'].replace('/', '')}"
                response = case.call(base_url=str(client.base_url), headers=headers)
                case.validate_response(response, checks=CHECKS)

            attempt()
