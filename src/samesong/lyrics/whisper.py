"""Windows of sound to lines of text, with Whisper on CTranslate2."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from samesong.audio import RATE
from samesong.compute import Compute
from samesong.errors import UnavailableError
from samesong.extras import require
from samesong.lyrics.grams import Line
from samesong.lyrics.mel import Floats, log_mel
from samesong.lyrics.model import converted

# Greedy decoding that cannot loop. CTranslate2 gives the text half of `max_length`: 48 tokens.
DECODING = {"beam_size": 1, "max_length": 96, "no_repeat_ngram_size": 4, "repetition_penalty": 1.1}

# Whisper names Shona, Khmer or Nynorsk for instruments, and the other four for singing that it
# cannot place. So none of them is ever taken as a song's language.
INSTRUMENTS = {"<|sn|>", "<|km|>", "<|nn|>"}
UNPLACED = {"<|haw|>", "<|jw|>", "<|cy|>", "<|la|>"}
VOICE = 0.5  # the probability of one language that some window of a sung track reaches

# The vocabulary spells each byte that does not print as a character from U+0100 up.
_BYTES = dict(enumerate([*range(33), *range(127, 161), 173], start=256))


class Whisper:
    """Any number of threads may use it at once. Each window runs on one core, or on the GPU."""

    def __init__(self, model: str, compute: Compute) -> None:
        self._runtime = require("ctranslate2", extra="lyrics")
        self._cores = compute.cores
        folder = str(converted(model))
        # With no `compute_type`, a device that lacks 8-bit arithmetic gets floats, not an error.
        if not self._load_on_gpu(folder, compute.device):
            self._model = self._runtime.models.Whisper(
                folder, inter_threads=compute.cores, intra_threads=1
            )

    def transcribe(self, windows: Sequence[Floats], seconds: Sequence[float]) -> list[Line]:
        """A line for each of a song's windows that has a voice, all in one language."""
        with ThreadPoolExecutor(self._cores) as pool:
            states, guesses = zip(*pool.map(self._listen, windows), strict=True)
        sung = [k for k, guess in enumerate(guesses) if next(iter(guess)) not in INSTRUMENTS]
        if not any(max(guesses[k].values()) >= VOICE for k in sung):
            return []
        languages = [name for name in guesses[0] if name not in INSTRUMENTS | UNPLACED]
        language = max(languages, key=lambda name: sum(guess[name] for guess in guesses))
        prompt = ["<|startoftranscript|>", language, "<|transcribe|>", "<|notimestamps|>"]
        batch = self._batch([states[k] for k in sung])
        results = self._model.generate(batch, [prompt] * len(sung), return_scores=True, **DECODING)
        return [
            Line(seconds[k], spell(result.sequences[0]), result.sequences_ids[0], result.scores[0])
            for k, result in zip(sung, results, strict=True)
        ]

    def _listen(self, window: Floats) -> tuple[Floats, dict[str, float]]:
        """The encoder's state, and the probability of each language from the likeliest down."""
        state = self._model.encode(self._batch([log_mel(window, self._model.n_mels)]), to_cpu=True)
        (guess,) = self._model.detect_language(state)
        return np.array(state, np.float32)[0], dict(guess)

    def _batch(self, arrays: Sequence[Floats]) -> Any:
        return self._runtime.StorageView.from_array(np.stack(arrays))

    def _load_on_gpu(self, folder: str, device: str) -> bool:
        """Whether a GPU has loaded the model and run it: missing CUDA libraries show only then."""
        if device == "cpu" or (device == "auto" and not self._runtime.get_cuda_device_count()):
            return False
        try:
            self._model = self._runtime.models.Whisper(folder, "cuda")
            self._listen(np.zeros(RATE, np.float32))
        except (RuntimeError, ValueError) as error:
            cause = f"the speech model cannot run on a GPU ({error})"
            if device == "cuda":
                raise UnavailableError(f"{cause}: use --device auto or cpu") from error
            logging.getLogger("samesong").warning("%s: it runs on the processor", cause)
            return False
        return True


def spell(tokens: Sequence[str]) -> list[bytes]:
    """Each token's bytes of UTF-8. A character may lie across two tokens."""
    return [token.translate(_BYTES).encode("latin-1") for token in tokens]
