"""TLSFP step by step: the paper's Figure 5."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from samesong import fusion
from samesong.evaluation.metrics import Accuracy
from samesong.fusion.matrices import Matrix

Inputs = Sequence[Mapping[str, Matrix]]


def stages(inputs: Inputs) -> Iterator[tuple[str, Matrix]]:
    """The scores of each input and then of each step."""
    for group in inputs:
        for name, distances in group.items():
            yield name, -distances
    yield from fusion.tlsfp_steps(group.values() for group in inputs)


def ablate(inputs: Inputs, judge: Callable[[Matrix], Accuracy]) -> dict[str, Accuracy]:
    """The best single input, each step in turn, and the control: every step, with equal weights."""
    results = [(name, judge(scores)) for name, scores in stages(inputs)]
    singles = sum(map(len, inputs))
    name, baseline = max(results[:singles], key=lambda result: result[1].map)
    steps = {f"baseline ({name})": baseline, **dict(results[singles:])}
    if len(inputs) > 1:
        equal = fusion.Settings(equal_weights=True)
        control = fusion.tlsfp((group.values() for group in inputs), settings=equal)
        steps["mp, equal weights"] = judge(control)
    return steps
