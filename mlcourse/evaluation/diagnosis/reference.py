"""Strong models of three kinds. The error of the best shows what is within reach on a table."""

from dataclasses import replace

import numpy as np

from mlcourse.evaluation.diagnosis.boosting import BoostedClassifier, BoostedRegressor
from mlcourse.evaluation.diagnosis.kernel import KernelClassifier, KernelRegressor
from mlcourse.evaluation.diagnosis.knobs import PENALTIES
from mlcourse.evaluation.diagnosis.pipelines import setting_of
from mlcourse.evaluation.diagnosis.remedies import Workshop, best_value, linear_model
from mlcourse.evaluation.diagnosis.study import Study, Trial
from mlcourse.inputs import Fold

SURE_ROWS = 400  # in a held-out fold, to tell models apart by that fold alone


def noise_floor(train: np.ndarray, cv: np.ndarray) -> float:
    """A ridge fit's J_train is below the noise by about the factor that its J_cv is above it."""
    return float(max(np.sqrt(train.mean() * cv.mean()), cv.mean() / 2))


def linear_reference(workshop: Workshop) -> list[Trial]:
    """If the user's model is this one but for λ, its curve has been drawn already."""
    study, classifies = workshop.study, workshop.study.problem.classifies
    model, lams = study.ready(linear := linear_model(classifies)), PENALTIES[classifies]
    param, own = setting_of(model, "lam"), workshop.model
    if type(own) is type(linear) and own.degree == 1 and param in workshop.curves:
        curve = workshop.curves[param]
    else:
        curve = study.curve(model, param, lams, study.table)
    lines = [curve.values.tolist().index(lam) for lam in lams]
    train, cv = curve.train[lines], curve.cv[lines]
    best, trial = cv.mean(axis=1).argmin(), best_value("a linear model", model, param, lams, cv)
    return [replace(trial, noise=noise_floor(train[best], cv[best]))]


def flexible_references(study: Study, to_beat: float) -> list[Trial]:
    """A kernel model and boosted trees. ``to_beat`` is the best error so far on the first fold.

    These are the slow part. When a fold is large enough to tell, a clear loser stops after one.
    """
    classifies, trials = study.problem.classifies, []
    models = {
        "a kernel model": study.ready(KernelClassifier() if classifies else KernelRegressor()),
        "boosted trees": study.ready(BoostedClassifier() if classifies else BoostedRegressor()),
    }

    def errors(name: str, folds: list[Fold]) -> np.ndarray:
        curve = replace(study, folds=folds).curve(models[name], X=study.table)
        return np.concatenate([curve.train, curve.cv])

    heat = 1 if len(study.folds[0][1]) >= SURE_ROWS else len(study.folds)
    starts = {name: errors(name, study.folds[:heat]) for name in models}
    best, rest = min(to_beat, *(cv[0] for _, cv in starts.values())), study.folds[heat:]
    for name, start in starts.items():
        if not rest or start[1, 0] <= 1.05 * best:
            train, cv = np.hstack([start, errors(name, rest)]) if rest else start
            noise = noise_floor(train, cv) if "kernel" in name else np.inf
            trials.append(Trial(name, name, models[name], cv, cv, noise))
    return trials
