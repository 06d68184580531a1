"""The manual's examples run, and its links lead somewhere."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import samesong
from samesong import tunes
from samesong.cli import main

ROOT = Path(__file__).parents[1]
PAGES = {
    str(page.relative_to(ROOT)): page.read_text("utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
VECTORS = "youtubecovers-2dfm.npz"

# The files that the examples name, each with its tune and its key.
COVERS = {f"covers80/{work}/{key}.wav": (work, key) for work in range(3) for key in range(2)}
SOUNDS = COVERS | {
    **dict.fromkeys(["a.mp3", "beatles.mp3", "Music/a.wav", "masters/come-together.flac"], (0, 0)),
    **dict.fromkeys(["b.flac", "b.mp3", "nick-cave.mp3", "Music/Podcasts/b.wav"], (0, 1)),
    **dict.fromkeys(["song.mp3", "upload.m4a", "uploads/1.m4a", "download.m4a"], (0, 1)),
    **dict.fromkeys(["one.mp3", "new.mp3", "masters/something, take 2.flac"], (1, 0)),
    **dict.fromkeys(["other.mp3", "new.flac", "concert.flac"], (2, 1)),
}
# What an example needs beyond the core, if it matches.
MODULES = {
    r"--lyrics|lyrics=": "ctranslate2",
    r"\bserve\b": "fastapi",
    "--report|--plot": "matplotlib",
}
PROGRAMS = ["curl", "jq"]

# Installing, benchmarks and clusters are tried elsewhere, and a synopsis is no example.
NOT_RUN = re.compile(r"^(pip|pytest|python3?|dask)\b|--scheduler|--device cuda|\[--")
PRELUDE = """
set -euo pipefail
curl() { command curl --fail-with-body --silent --noproxy '*' "$@"; }
listen() { exec {log}< <("$@" 2>&1); sed '/Ctrl-C/q' <&$log | tee /dev/stderr | grep Ctrl-C; }
set -x
"""


def blocks(page, *languages):
    found = re.findall(r"^```(\w*) ?(.*)\n((?s:.*?))^```", PAGES[page], re.MULTILINE)
    return [(name, text) for language, name, text in found if language in languages]


def commands(page):
    """Every line of an `sh` block. In other blocks, the lines that are not output."""
    texts = [text for _, text in blocks(page, "sh")]
    for _, text in blocks(page, "", "console"):
        texts += re.findall(r"(?m)^(?:\$ |(?=samesong |curl ))(.*)", text)
    lines = "\n".join(texts).replace("\\\n", "").replace(".venv/bin/", "")
    steps = re.split(r"\n| && ", re.sub(r" +#.*", "", lines))
    return [step for step in steps if step and not NOT_RUN.search(step)]


def shell_script(page):
    """The page's commands, with home in the working folder and servers on a free port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = "\n".join([] if "benchmarks" in page else commands(page)).replace("~/", "./")
    script = re.sub(r"(?m)^samesong serve.*", rf"\g<0> --port {port}", script)
    script = re.sub(r"(?m)^samesong.*\bserve\b", r"listen \g<0>", script)
    return re.sub(r"https?://[^/\s]+", f"http://127.0.0.1:{port}", script)


def python_script(page):
    return "\n".join(text for _, text in blocks(page, "python")).replace("~/", "./")


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    for name, (tune, key) in SOUNDS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if name in COVERS:
            sound = tunes.perform(tunes.invent(tune), semitones=key, seconds=20)
            tunes.write_wav(folder / name, *sound)
        else:
            shutil.copy(folder / f"covers80/{tune}/{key}.wav", folder / name)
    (folder / "uploads/empty.mp3").touch()
    for name in ("collection.txt", "queries.txt"):
        (folder / name).write_text("\n".join(COVERS))
    np.save(folder / "vectors.npy", np.eye(3).repeat(2, axis=0))
    return folder


def run(program, folder):
    """Run a program to its end, and then stop any server that it left."""
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONDONTWRITEBYTECODE": "",
        "SAMESONG_TOKEN": "a-token-for-the-examples",
    }
    log = folder / "log"
    with log.open("wb") as output:
        options = {"stdout": output, "stderr": output, "start_new_session": True}
        process = subprocess.Popen(program, cwd=folder, env=environment, **options)
    try:
        assert process.wait() == 0, log.read_text("utf-8")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if shell_script(page) or python_script(page)]
)
def test_examples_run(page, files, tmp_path, request):
    shell, python = shell_script(page), python_script(page)
    for pattern, module in MODULES.items():
        if re.search(pattern, shell + python):
            pytest.importorskip(module)
    if lacking := [name for name in PROGRAMS if name in shell and not shutil.which(name)]:
        pytest.skip(f"needs {lacking[0]}")
    folder = shutil.copytree(files, tmp_path / "home")
    if VECTORS in python:
        (folder / VECTORS).symlink_to(request.getfixturevalue("shared_data") / VECTORS)
    for name, text in blocks(page, "csv"):
        (folder / name).write_text(text, "utf-8")
    if shell:
        samesong.Library().add(folder / "one.mp3", folder / "other.mp3")
        run(["bash", "-c", PRELUDE + shell], folder)
    if python:
        run([sys.executable, "-c", python], folder)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_named_exist(page):
    """Even where they are not run: in prose, in benchmarks and on a cluster."""
    fenced = [text for _, text in blocks(page, "", "sh", "console")]
    text = "\n".join([*fenced, *re.findall(r"`(samesong [^`]*)`", PAGES[page])])
    for name, rest in re.findall(r"(?m)^(?:\$ )?samesong ([a-z]+)([^#|\n]*)", text):
        known = {flag for p in main.commands[name].params for flag in p.opts + p.secondary_opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= known | {"--help"}, f"{name}{rest}"


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", text)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = (ROOT / page).parent / link if link else ROOT / page
        assert file.exists(), link
        assert not anchor or anchor in anchors(file.read_text("utf-8")), f"{link}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert [page for page in PAGES if f"({page})" not in PAGES["README.md"]] == ["README.md"]
