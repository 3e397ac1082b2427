"""A fitted model scored on new rows, and whether it does worse there than it stated."""

from kriglet.evaluation.scoring import Evaluation, evaluate, evaluations

__all__ = ["Evaluation", "evaluate", "evaluations"]
