"""The score model: the views, weights and null model behind a pair's score, as one value.

A model is read from a JSON file, and `benchmarks/fit_model.py` writes one. To try a variant, use
`dataclasses.replace`, and pass the result to `compare`, `Library` or `default.method_for`.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from samesong.errors import InputError
from samesong.matching.features import descriptor_sets
from samesong.matching.features.extractor import PLOT, WHITENED, FeatureSettings
from samesong.matching.features.record import PairFeatures
from samesong.matching.scoring import json_values
from samesong.matching.scoring.null_model import Floats, NullModel
from samesong.matching.scoring.weights import Weights

FORMAT = 3  # of a model's file: it rises when the fields of these classes change
DEFAULT_FILE = Path(__file__).with_name("default_model.json")


@dataclass(frozen=True)
class SharedSoundRules:
    """When sound that two tracks share, such as a jingle, is left out, and a rule for speech.

    Attributes
    ----------
    search_in_same_key, search_in_other_keys
        The scores from which a pair is searched for shared sound. The first is lower, since a
        jingle that scores little can still win the key search from a weak cover. In other keys a
        jingle can only lengthen a cover's spans.
    excerpt_seconds, excerpt_score
        Shared sound stays in if it is an excerpt of a song, as in a medley. It must last so long,
        or half of the shorter track, and score so much with the rest of either track in the same
        key and tempo. Of 9,800 unrelated excerpts, 2 did.
    speech_tunelessness, speech_score
        The sentences of one voice share their intonation, so minutes of speech align like versions
        of a song. Two tracks that are both so tuneless score at most this, unless they share sound.
        Speech has a tunelessness of 0.3 to 1, and whole songs have 0.
    """

    search_in_same_key: float
    search_in_other_keys: float
    excerpt_seconds: float
    excerpt_score: float
    speech_tunelessness: float
    speech_score: float


@dataclass(frozen=True)
class ScoreModel:
    """How a pair's `features` are measured, and their `weights` for each set of descriptors.

    `probe_scores` are what the model gave a few synthetic pairs when it was fitted. A test works
    them out again, so a change to the code that moves any of them calls for a new fit, and with
    that the model has a new `key`. `source` says what it was fitted on.
    """

    features: FeatureSettings
    weights: tuple[Weights, ...]
    null: NullModel
    shared_sound: SharedSoundRules
    probe_scores: tuple[float, ...] = ()
    source: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if unknown := {PLOT, WHITENED} - dict(self.features.views).keys():
            raise InputError(f"it has no view named {', '.join(sorted(unknown))}")
        if any({len(w.views), len(w.gaps)} != {len(self.features.views)} for w in self.weights):
            raise InputError("it needs one weight for each view")

    @classmethod
    def load(cls, file: Path) -> "ScoreModel":
        """Read what `save` wrote. Raises `InputError` for anything else."""
        try:
            document = json.loads(file.read_text("utf-8"))
            if document["format"] != FORMAT:
                raise ValueError(f"it has format {document['format']}, and not {FORMAT}")
            return json_values.build(cls, document["model"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file}: not a usable score model: {error}") from error

    def save(self, file: Path) -> None:
        file.write_text(json_values.text({"format": FORMAT, "model": asdict(self)}), "utf-8")

    @cached_property
    def key(self) -> str:
        """A hash of all its numbers. Scores are cached under it, so two models never share any."""
        numbers = json.dumps(asdict(self) | {"source": ""})
        return hashlib.sha256(numbers.encode()).hexdigest()[:16]

    def weights_for(self, descriptors: int) -> Weights:
        """The weights of pairs that share this set of descriptors."""
        names = descriptor_sets.names_of(descriptors)
        return next(weights for weights in self.weights if weights.descriptors == names)

    def is_hopeless(self, features: PairFeatures) -> NDArray[np.bool_]:
        """Which pairs score so little in the first view that the others could not make a match."""
        leads = self._each(features, lambda w, some: w.standardised(some) - w.hopeless)
        return np.asarray(leads < 0)

    def is_promising(self, features: PairFeatures) -> NDArray[np.bool_]:
        """Which pairs score enough for verification to count."""
        leads = self._each(features, lambda w, some: w.standardised(some) - w.ramp[0])
        return np.asarray(leads > 0)

    def scores(self, features: PairFeatures) -> NDArray[np.float32]:
        """The score of each pair: about its standard deviations above like non-covers."""
        return self._each(features, Weights.scores).astype(np.float32)

    def _each(
        self, features: PairFeatures, weigh: Callable[[Weights, PairFeatures], Floats]
    ) -> Floats:
        values = np.empty(len(features))
        for descriptors in np.unique(features.descriptors).tolist():
            rows = features.descriptors == descriptors
            values[rows] = weigh(self.weights_for(descriptors), features[rows])
        return values


@cache
def default_model() -> ScoreModel:
    """The model that ships with the package."""
    return ScoreModel.load(DEFAULT_FILE)
