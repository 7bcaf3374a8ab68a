"""How wrong predictions are. A cost is the mean of a loss per row, and never includes a penalty."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mlcourse.inputs import column, numbers, same_length

# The losses trust their input. ``predicted`` may stack many models' answers on its first axis.


def squared_loss(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return (predicted - y) ** 2 / 2


def zero_one_loss(y: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return predicted != y


def log_loss(codes: np.ndarray, probability: np.ndarray) -> np.ndarray:
    """−log of the probability given to the true class; a sure and wrong answer costs 36, not ∞."""
    of_the_truth = probability[..., np.arange(len(codes)), codes]
    return -np.log(np.maximum(of_the_truth, np.finfo(float).eps))


def squared_cost(y: ArrayLike, predicted: ArrayLike) -> float:
    """J = (1/2m) Σ (h − y)², which is half of scikit-learn's mean squared error.

    >>> squared_cost([1, 2], [1, 4])
    1.0
    """
    y, predicted = numbers(y, "y"), numbers(predicted, "predicted")
    same_length(y=y, predicted=predicted)
    misses = predicted - y
    return float(np.einsum("i,i", misses, misses) / (2 * len(y)))


def error_rate(y: ArrayLike, predicted: ArrayLike) -> float:
    """The share of labels that are wrong: the 0/1 error.

    >>> error_rate(["cat", "dog"], ["cat", "cat"])
    0.5
    """
    y, predicted = column(y, "y"), column(predicted, "predicted")
    same_length(y=y, predicted=predicted)
    if isinstance(y[0], str) != isinstance(predicted[0], str):
        raise ValueError(
            f"One of y and predicted holds text and the other does not ({y[0]} against "
            f"{predicted[0]}), so no label could match."
        )
    if predicted.dtype.kind == "f" and not np.isin(predicted[predicted % 1 != 0], y).all():
        raise ValueError(
            "predicted holds fractions, but the 0/1 error needs labels. "
            "For probabilities h, pass h >= 0.5, or use log_cost."
        )
    return float(zero_one_loss(y, predicted).mean())


def log_cost(y: ArrayLike, probability: ArrayLike, classes: ArrayLike | None = None) -> float:
    """J = −(1/m) Σ [y log h + (1 − y) log(1 − h)]: the cross-entropy, in nats.

    ``probability`` is h, the chance of the second of two classes, or a column for each class, as
    from ``predict_proba``. Classes go in sorted order unless ``classes`` gives another.

    >>> round(log_cost([1, 1], [0.8, 0.5]), 6)
    0.458145
    """
    y, chances = column(y, "y"), np.asarray(probability, dtype=float)
    if chances.ndim != 2 or chances.shape[1] == 1:
        h = numbers(chances, "probability")
        chances = np.array([1 - h, h]).T
    same_length(y=y, probability=chances)
    if not ((chances >= 0) & (chances <= 1)).all():
        raise ValueError("probability must lie between 0 and 1, and not be NaN.")
    if np.abs(chances.sum(axis=1) - 1).max() > 0.02:
        raise ValueError("Each row of probability must add up to 1.")
    (codes, present), count = pd.factorize(y, sort=True), chances.shape[1]
    if classes is None:
        from_zero = count == 2 or present[0] == 0  # 1 and 2, of three, may also be counted from 1
        classes = range(count) if from_zero and set(present) <= set(range(count)) else present
    labels = np.asarray(classes).tolist()
    if len(labels) != count or not set(present) <= set(labels):
        raise ValueError(
            f"probability covers {count} classes, which cannot be matched to the labels "
            f"{present[:10].tolist()} in y. Pass classes=model.classes_."
        )
    columns = np.array([labels.index(label) for label in present])
    return float(log_loss(columns[codes], chances).mean())
