"""Accuracy on labelled data: the field's datasets and measures, and the paper's experiments."""

from samesong.evaluation.formats import read_dataset
from samesong.evaluation.metrics import Accuracy, measure
from samesong.evaluation.result import Evaluation
from samesong.evaluation.run import evaluate

__all__ = ["Accuracy", "Evaluation", "evaluate", "measure", "read_dataset"]
