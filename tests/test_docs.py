"""The manual's Python examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from samesong import tunes

ROOT = Path(__file__).parents[1]
PAGES = {str(p.relative_to(ROOT)): p for p in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]}
NEED_A_MODEL = {"docs/lyrics.md"}  # tests/lyrics makes the same calls
VECTORS = "youtubecovers-2dfm.npz"
FILES = ["song.mp3", "a.mp3", "b.flac", "upload.m4a", "Music/a.wav", "masters/come-together.flac"]
FILES += [f"covers80/{work}/{number}.wav" for work in "xy" for number in (1, 2)]


def examples(page):
    return re.findall(r"```python\n(.*?)```", PAGES[page].read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", sorted(set(filter(examples, PAGES)) - NEED_A_MODEL))
def test_examples_run(page, tmp_path, request):
    if VECTORS in "".join(examples(page)):
        (tmp_path / VECTORS).symlink_to(request.getfixturevalue("shared_data") / VECTORS)
    for number, name in enumerate(FILES):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        sound = tunes.perform(tunes.invent(number // 2), semitones=number % 2, seconds=20)
        tunes.write_wav(tmp_path / name, *sound)
    program = [sys.executable, "-c", "\n".join(examples(page))]
    done = subprocess.run(program, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", PAGES[page].read_text(encoding="utf-8"))
    assert [link for link in links if not (PAGES[page].parent / link).exists()] == []
