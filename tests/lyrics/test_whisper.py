"""The real model, on synthesised speech."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import samesong
from samesong import tunes
from samesong.cli import main
from samesong.compute import Compute
from samesong.errors import UnavailableError
from samesong.lyrics import DEFAULT_MODEL, listener_for, model
from tests.sung import RANGE

pytest.importorskip("ctranslate2")
hub = pytest.importorskip("huggingface_hub")

SPANISH = "Por la mañana vamos a la playa con nuestros amigos, y por la noche cantamos en casa."


@pytest.fixture
def say(tmp_path):
    if not shutil.which("espeak-ng"):
        pytest.skip("needs espeak-ng")

    def speak(text, voice="en-us", speed=160):
        path = tmp_path / f"{voice}.wav"
        subprocess.run(["espeak-ng", "-v", voice, "-s", str(speed), "-w", path, text], check=True)
        return str(path)

    return speak


def test_two_voices_share_their_words(say):
    files = say(" ".join(RANGE)), say(" ".join(RANGE), "en-gb+f3", 140)
    result = CliRunner().invoke(main, ["compare", *files, "--lyrics", "--json"])
    match = json.loads(result.stdout)
    assert "words" in match["matched"]
    assert match["words"] > 5


def test_the_language_is_detected(say):
    (line,) = listener_for(True, Compute()).lines(say(SPANISH, "es"), 10)
    assert "nuestros amigos" in line.text.lower()


@pytest.mark.parametrize("sound", ["tune", "noise"])
def test_no_voice_gives_no_words(sound):
    samples, rate = tunes.perform("greensleeves", arrangement="band", seconds=15)
    if sound == "noise":
        samples = np.random.default_rng(0).normal(0, 0.1, len(samples))
    heard = samesong.describe((samples, rate), lyrics=True).words
    assert heard is not None
    assert len(heard) == 0


def test_a_model_loads_from_a_folder(say, tmp_path, monkeypatch):
    monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda *_: tmp_path / "cache")
    for name in model.FILES:
        (tmp_path / name).symlink_to(hub.hf_hub_download(DEFAULT_MODEL, name))
    (line,) = listener_for(tmp_path, Compute()).lines(say(RANGE[0]), 10)
    assert "the buffalo roam" in line.text.lower()


def test_a_model_in_half_precision_with_an_older_tokenizer(say, tmp_path, monkeypatch):
    from safetensors.numpy import load_file, save_file

    monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda *_: tmp_path / "cache")
    *others, tokenizer, weights = (Path(hub.hf_hub_download(DEFAULT_MODEL, n)) for n in model.FILES)
    for file in others:
        (tmp_path / file.name).symlink_to(file)
    older = json.loads(tokenizer.read_bytes())
    older["added_tokens"] = [t for t in older["added_tokens"] if not t["content"][2].isdigit()]
    (tmp_path / tokenizer.name).write_text(json.dumps(older))
    halves = {name: array.astype(np.float16) for name, array in load_file(weights).items()}
    save_file(halves, tmp_path / weights.name)
    (line,) = listener_for(tmp_path, Compute()).lines(say(RANGE[0]), 10)
    assert "the buffalo roam" in line.text.lower()


def test_a_folder_with_no_model_or_a_damaged_one_is_named(tmp_path):
    with pytest.raises(UnavailableError, match=r"holds no Whisper model: it lacks config\.json"):
        listener_for(tmp_path, None)
    for name in model.FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(UnavailableError, match=f"{tmp_path.name} is damaged"):
        listener_for(tmp_path, None)


def test_a_misspelt_folder_is_named(tmp_path):
    with pytest.raises(
        UnavailableError, match="nowhere is neither a folder nor the name of a model"
    ):
        listener_for(tmp_path / "nowhere", None)


def test_offline_with_no_model_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda *_: tmp_path)
    with pytest.raises(UnavailableError, match=r"connect once, or copy .* --lyrics-model"):
        model.converted(DEFAULT_MODEL)


def test_a_download_that_breaks_off_says_what_to_do(tmp_path, monkeypatch):
    class ReadError(Exception):
        """Like httpx's, which is no OSError."""

    def download(name, file):
        raise ReadError

    monkeypatch.setattr(hub, "hf_hub_download", download)
    monkeypatch.setattr(model.platformdirs, "user_cache_path", lambda *_: tmp_path)
    with pytest.raises(UnavailableError, match=r"could not be downloaded \(ReadError\)"):
        model.converted(DEFAULT_MODEL)
