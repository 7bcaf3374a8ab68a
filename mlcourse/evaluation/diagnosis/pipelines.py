"""Look into a model that may be a pipeline, and make changed copies of it."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from mlcourse.evaluation.splits import take
from mlcourse.inputs import Fold


def last_step(model: Any) -> Any:
    return last_step(model[-1]) if isinstance(model, Pipeline) else model


def steps_before(model: Any) -> list:
    return [*model.steps[:-1], *steps_before(model[-1])] if isinstance(model, Pipeline) else []


def ending_in(model: Any, *steps: Any) -> Any:
    """A copy of the model, with ``steps`` in place of its last one."""
    if isinstance(model, Pipeline):
        *before, (name, last) = clone(model).steps
        return Pipeline([*before, (name, ending_in(last, *steps))])
    return clone(steps[0] if len(steps) == 1 else make_pipeline(*steps))


def setting_of(model: Any, name: str) -> str:
    """What a pipeline calls a setting of its last step."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__{setting_of(model[-1], name)}"
    return name


def changed(model: Any, settings: dict[str, Any]) -> Any:
    return clone(model).set_params(**settings)


def features(model: Any, X: Any, y: np.ndarray, fold: Fold) -> tuple[Any, Any]:
    """A fold's training rows and held-out rows as they reach the model's last step."""
    train, test = (take(X, rows) for rows in fold)
    for _, step in steps_before(model):
        if step not in (None, "passthrough"):
            step = clone(step)
            train, test = step.fit_transform(train, y[fold[0]]), step.transform(test)
    return train, test
