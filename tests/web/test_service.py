"""The server as a service: readiness, metrics, the queue, stopping, and adding by id."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from samesong import Library

pytest.importorskip("fastapi")

from prometheus_client.parser import text_string_to_metric_families

from samesong.web import service
from tests.web.test_server import running


def metrics(client):
    families = text_string_to_metric_families(client.get("/api/metrics").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def put(client, path, **parameters):
    return client.put("/api/track", files={"file": path.read_bytes()}, params=parameters)


def test_it_is_alive_at_once_and_ready_after_its_rehearsal(stocked, start, connect, monkeypatch):
    go, rehearse = threading.Event(), service.rehearse
    monkeypatch.setattr(service, "rehearse", lambda library: go.wait() and rehearse(library))
    client = connect(start())
    alive, ready = client.get("/api/health"), client.get("/api/ready")
    go.set()
    assert (alive.status_code, ready.status_code, ready.headers["retry-after"]) == (200, 503, "2")
    until(lambda: client.get("/api/ready").status_code == 200)
    assert stocked.count() == metrics(client)[("samesong_tracks",)] == 4


def test_metrics_count_by_route_and_hold_no_name(client, cover):
    client.send_file("/api/search", cover)
    for path in ("/api/jobs/secret", "/secret"):
        client.get(path)
    found = metrics(client)
    assert found["samesong_requests_total", "POST", "/api/search", "200"] == 1
    assert found["samesong_requests_total", "GET", "/api/jobs/{id}", "404"] == 1
    assert found["samesong_queries_total", "matched"] == 1 and "secret" not in str(found)


def test_many_files_get_a_line_each(client, cover, scratch):
    files = [("file", (name, cover.read_bytes() * (name != "b"))) for name in "abcdef"]
    rows = list(map(json.loads, client.post("/api/searches", files=files).iter_lines()))
    assert [(row["query"], row["status"]) for row in rows] == [
        (name, "unusable" if name == "b" else "matched") for name in "abcdef"
    ]
    assert rows[0]["matches"] == client.send_file("/api/search", cover).json()["matches"]
    assert client.post("/api/searches", files=[*files, ("top", "1")]).status_code == 422
    assert not list(scratch.glob("samesong-serve-*/*"))


def test_a_track_comes_and_goes_under_its_own_id(client, stocked, cover, songs, medley):
    name = "../a b/" + "歌" * 70
    assert put(client, cover, id=name).status_code == 201
    again = put(client, cover, id=name, work="W")
    assert (again.status_code, again.json()["id"], again.json()["work"]) == (200, name, "W")
    assert put(client, songs / "syne.wav", id=name).status_code == 409
    assert stocked.remove(missing=True) == []
    best = client.send_file("/api/search", cover).json()["matches"][0]
    assert (best["id"], best["work"], best["verdict"]) == (name, "W", "same-recording")
    for path in (songs, songs / "syne.wav", Path(best["path"]).parent):
        assert client.delete("/api/track", params={"id": str(path)}).status_code == 404
    assert len(client.delete("/api/track", params={"id": name}).json()["removed"]) == 1
    assert stocked.count() == 4


def test_the_new_routes_are_guarded(stocked, start, connect, cover):
    server = start(host="0.0.0.0", megabytes=1)
    stranger, client = connect(server, token=False), connect(server)
    routes = [
        "GET health",
        "GET ready",
        "GET metrics",
        "POST searches",
        "PUT track",
        "DELETE track",
    ]
    for method, route in map(str.split, routes):
        assert stranger.request(method, f"/api/{route}").status_code == 401
        for foreign in ({"Origin": "http://other.example"}, {"Host": "other.example"}):
            assert client.request(method, f"/api/{route}", headers=foreign).status_code == 403
    for method, route in (("PUT", "track?id=a"), ("POST", "searches")):
        large = {"file": bytes(1_000_001)}
        assert client.request(method, f"/api/{route}", files=large).status_code == 413


def test_a_full_queue_refuses_work_but_answers_probes(stocked, start, connect, cover, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr(Library, "search", lambda *_, **__: go.wait() and [])
    monkeypatch.setattr(service, "rehearse", lambda library: [])
    client = connect(start(queue=1))
    with ThreadPoolExecutor(3) as pool:
        held = [pool.submit(client.send_file, "/api/search", cover) for _ in range(3)]
        try:
            until(lambda: metrics(client)[("samesong_queue",)] == 3)
            refused = [client.send_file("/api/search", cover), client.post("/api/jobs/group")]
            assert [(r.status_code, r.headers["retry-after"]) for r in refused] == [(503, "2")] * 2
            assert client.get("/api/health").status_code == 200
        finally:
            go.set()
    assert [future.result().status_code for future in held] == [200] * 3
    assert client.send_file("/api/search", cover).status_code == 200


def test_sigterm_lets_a_running_request_finish(stocked, connect, cover, scratch):
    resume, edge = threading.Event(), b"--edge"

    def slowly():
        yield edge + b'\r\nContent-Disposition: form-data; name="file"; filename="a.wma"\r\n\r\n'
        resume.wait()
        yield cover.read_bytes() + b"\r\n" + edge + b"--\r\n"

    with running("serve", "--port", "0") as server, ThreadPoolExecutor(1) as pool:
        client, headers = connect(server), {"Content-Type": "multipart/form-data; boundary=edge"}
        answer = pool.submit(client.post, "/api/search", content=slowly(), headers=headers)
        try:
            until(lambda: metrics(client)[("samesong_queue",)] == 1)
            server.process.send_signal(signal.SIGTERM)
            until(lambda: "stopping" in client.get("/api/ready").text)
            assert client.send_file("/api/search", cover).status_code == 503
            time.sleep(2.5)  # longer than a paused player is waited for
        finally:
            resume.set()
        assert Path(answer.result().json()["matches"][0]["path"]).stem == "sleeves"
        assert server.process.wait(60) == 0
    assert not list(scratch.iterdir())
