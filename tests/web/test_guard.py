"""Each promise of safety, against a server on this machine."""

import http.client
import os
import shutil
import socket

import pytest

from samesong import tunes
from samesong.errors import InputError
from tests.sounds import write

pytest.importorskip("fastapi")

from samesong.web import peers

needs_linux = pytest.mark.skipif(not peers.knowable(), reason="only Linux names a socket's owner")


def upload_head(server, *lines):
    """A connection on which the headers of a search have been sent."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=60)
    head = ["POST /api/search HTTP/1.1", "Host: localhost", f"Authorization: Bearer {server.token}"]
    head += ["Content-Type: multipart/form-data; boundary=b", *lines, "", ""]
    connection.sendall("\r\n".join(head).encode())
    return connection


def status(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return response.status


def test_a_foreign_host_is_refused(stocked, start, connect):
    client = connect(start(names=["Music.test"]))
    for host, expected in {
        "localhost:1234": 200,
        "[::1]:80": 200,
        "music.test": 200,
        "other.test": 403,
        "localhost.other.test:80": 403,
        "localhost:80@other.test": 403,
    }.items():
        for path in ("/", "/api/tracks", "/static/page.js"):
            assert client.get(path, headers={"Host": host}).status_code == expected, (host, path)


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_page_may_only_link_to_ours(client, stocked, songs, headers):
    pair = [str(songs / "joy-a.wav"), str(songs / "joy-b.wav")]
    refused = [
        client.put(
            "/api/decisions", json={"tracks": pair, "decision": "rejected"}, headers=headers
        ),
        client.post("/api/jobs/group", headers=headers),
        client.get("/api/audio", params={"id": pair[0]}, headers=headers),
    ]
    assert [response.status_code for response in refused] == [403] * 3
    assert not stocked.decisions()
    page = client.get("/", headers=headers).raise_for_status()
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]


def test_beyond_loopback_everyone_needs_the_token(stocked, start, connect):
    server = start(host="0.0.0.0")
    client = connect(server, token=False)
    assert server.url.endswith(f"/?token={server.token}")
    for path in ("/", "/api/tracks", "/api/audio?id=a", "/api/openapi.json", "/api/tracks?token=é"):
        assert client.get(path).status_code == 401
    assert client.get("/api/tracks", headers={"Authorization": "Bearer a"}).status_code == 401
    assert client.get("/static/%2e%2e/guard.py").status_code == 404
    assert connect(server).get("/api/tracks").status_code == 200
    assert "set-cookie" not in client.get(f"/?token={server.token}").raise_for_status().headers


def test_a_weak_token_is_refused(start, monkeypatch):
    monkeypatch.setenv("SAMESONG_TOKEN", "secret")
    with pytest.raises(InputError, match="16 or more"):
        start()


def test_where_users_cannot_be_told_apart_everyone_needs_the_token(
    start, connect, monkeypatch, tmp_path
):
    monkeypatch.setattr(peers, "TABLES", tmp_path)
    server = start()
    assert server.token in server.url
    assert connect(server, token=False).get("/api/tracks").status_code == 401


@needs_linux
def test_on_loopback_only_another_user_needs_the_token(server, connect, monkeypatch):
    assert connect(server, token=False).get("/api/tracks").status_code == 200
    if (user := os.geteuid()) == 0:
        os.seteuid(65534)  # a socket belongs to whoever made it
    else:
        monkeypatch.setattr(os, "geteuid", lambda: user + 1)
    try:
        theirs = socket.socket()
    finally:
        os.seteuid(user)
    with theirs:
        theirs.connect(("127.0.0.1", server.port))
        for query, expected in (("", 401), (f"?token={server.token}", 200)):
            theirs.sendall(f"HEAD /{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert theirs.recv(10_000).startswith(b"HTTP/1.1 %d" % expected)


@needs_linux
def test_a_client_that_has_hung_up_is_not_taken_for_root():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()) as client:
            ends = client.getsockname(), listener.getsockname()
            assert peers.owner(*ends) == os.geteuid()
        assert peers.owner(*ends) is None


def test_only_the_librarys_audio_is_served(client, stocked, songs, cover, tmp_path):
    def served(name):
        return client.get("/api/audio", params={"id": str(name)}).status_code

    removed = stocked.remove(songs / "syne.wav")[0]
    database = stocked.folder / "library.sqlite3"
    for name in (cover, database, songs, songs / ".." / cover.name, removed.id, removed.path):
        assert served(name) == 404, name
    swapped = shutil.copy(songs / "syne.wav", tmp_path / "swapped.wav")
    stocked.add(swapped)
    swapped.unlink()
    assert served(swapped) == 422
    swapped.symlink_to(cover)
    assert served(swapped) == 422


def test_a_retagged_file_still_plays(client, stocked, tmp_path):
    sound = tunes.perform("korobeiniki", seconds=5)
    stocked.add(path := write(tmp_path / "a.flac", *sound, "flac"))
    write(path, *sound, "flac", tags={"title": "Korobeiniki"})
    assert client.get("/api/audio", params={"id": str(path)}).status_code == 200


def test_an_uploaded_playlist_reaches_no_file(client, songs):
    script = f"ffconcat version 1.0\nfile '{songs / 'syne.wav'}'\n"
    assert client.post("/api/audio", files={"file": ("a.mp3", script)}).status_code == 422


def test_a_large_upload_is_refused_before_it_is_read(stocked, start):
    server = start(megabytes=1)
    with upload_head(server, "Content-Length: 1000001") as connection:
        assert status(connection) == 413
    with upload_head(server, "Transfer-Encoding: chunked") as connection:
        part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        part = part.ljust(1_000_001)
        connection.sendall(b"%x\r\n%s" % (len(part), part))  # and the body has no end
        assert status(connection) == 413


def test_only_audio_may_be_large(client):
    assert client.post("/api/jobs/add", files={"file": bytes(1_000_001)}).status_code == 413


def test_no_upload_is_left_behind(server, client, scratch, cover, tmp_path):
    (folder,) = scratch.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    for route in ("search", "locate", "uploads", "audio"):
        client.send_file(f"/api/{route}", cover).raise_for_status()
        bad = {"file": (f"../../{route}.mp3", b"text" * 500_000)}
        assert client.post(f"/api/{route}", files=bad).status_code == 422
    upload_head(server, "Content-Length: 5000").close()
    assert list(scratch.rglob("*")) == [folder]
    assert not list(tmp_path.glob("*.mp3"))
