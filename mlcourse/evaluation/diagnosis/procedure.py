"""The steps of a diagnosis, in order."""

import warnings
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier, is_regressor
from tqdm import tqdm

from mlcourse.evaluation.diagnosis import pitfalls
from mlcourse.evaluation.diagnosis.reference import flexible_references, linear_reference
from mlcourse.evaluation.diagnosis.remedies import Step, Workshop, more_data
from mlcourse.evaluation.diagnosis.results import Diagnosis, Remedy, margin
from mlcourse.evaluation.diagnosis.study import (
    Study,
    Trial,
    as_table,
    check_target,
    folds_in_time,
    is_plain,
)
from mlcourse.evaluation.diagnosis.verdict import Evidence, judge
from mlcourse.evaluation.splits import make_folds, take
from mlcourse.evaluation.sweeps import Cost, Problem
from mlcourse.inputs import Fold, same_length
from mlcourse.models.preparation import prepared
from mlcourse.models.threads import one_thread

PATIENCE = 3  # seconds of work before a progress bar appears


@one_thread()
def diagnose(
    model: Any,
    X: Any,
    y: Any,
    *,
    target_error: float | None = None,
    cv: Any = 5,
    cost: Cost | None = None,
    groups: Any = None,
    time: Any = None,
    random_state: int | None = 0,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Diagnosis:
    """Does the model suffer from bias or variance on this table, and what would help?

    "High" is judged against ``target_error``, in the units of the cost, or else against the best
    of some strong models. Rows of one of the ``groups`` share a fold. With ``time``, a value per
    row, every fold is tested on rows later than it was trained on. ``cv`` and ``cost`` are as in
    ``validation_curve``. Keep your test set out of ``X`` and ``y``.
    """
    if target_error is not None and not (
        isinstance(target_error, Real) and 0 <= float(target_error) < np.inf
    ):
        raise ValueError(f"target_error must be a number of at least 0, not {target_error!r}.")
    with warnings.catch_warnings(action="ignore"):  # extreme settings are tried on purpose
        study, notes, cautions = set_up(model, X, y, cv, cost, groups, time, random_state, n_jobs)
        return examine(study, notes, cautions, target_error, progress)


def set_up(
    model: Any,
    X: Any,
    y: Any,
    cv: Any,
    cost: Cost | None,
    groups: Any,
    time: Any,
    random_state: int | None,
    n_jobs: int | None,
) -> tuple[Study, list[str], list[str]]:
    """Check the input and cut the folds. Also returns notes, and warnings about the table."""
    known = hasattr(model, "__sklearn_tags__") and not isinstance(model, type)
    if not known or not (is_classifier(model) or is_regressor(model)):
        raise ValueError(f"model must be a scikit-learn regressor or classifier, not {model!r}.")
    if groups is not None and time is not None:
        raise ValueError("Give only one of groups and time.")
    table, notes = as_table(X), []
    same_length(X=table, y=y, groups=groups, time=time)
    absent = np.asarray(pd.isna(pd.DataFrame(y))).any(axis=1)
    if absent.any():
        notes.append(f"Rows dropped for having no target: {absent.sum():,}.")
        kept = np.flatnonzero(~absent)
        y = pd.DataFrame(y).iloc[kept].infer_objects()
        X, table, groups, time = (
            None if part is None else take(part, kept) for part in (X, table, groups, time)
        )
    seeds = [k for k, v in model.get_params().items() if k.endswith("random_state") and v is None]
    model = clone(model).set_params(**dict.fromkeys(seeds, random_state))
    problem = Problem(model, X, y, cost, n_jobs)
    check_target(problem.y, problem.classifies)

    copy_of = pitfalls.copies(table, problem.target)
    if time is not None:
        folds = folds_in_time(time, cv)
    else:
        together = copy_of if groups is None and isinstance(cv, Integral) else groups
        folds = make_folds(X, problem.target, cv, problem.classifies, together, random_state)
    if len(folds) < 2:
        raise ValueError("cv must give at least 2 folds, to show how much the errors vary.")
    if not is_plain(X if isinstance(X, pd.DataFrame) else table):
        given, problem = problem, _able_to_read(problem, table, folds[0])
        if problem is not given:
            notes.append("Text and missing values were handled by ml.prepared, inside each fold.")
    cautions = pitfalls.warnings_about(table, problem.y, problem.classifies, copy_of, folds)
    return Study(problem, folds, table, random_state), notes, list(cautions)


def _able_to_read(problem: Problem, table: pd.DataFrame, fold: Fold) -> Problem:
    """The problem as it is if the model can take this table's text and gaps, or else prepared."""
    try:
        problem.errors([fold])
    except (ValueError, TypeError) as refusal:
        problem = Problem(prepared(problem.model), table, problem.y, problem.cost, problem.n_jobs)
        try:
            problem.errors([fold])
        except (ValueError, TypeError):
            raise refusal from None
    return problem


def examine(
    study: Study, notes: list[str], cautions: list[str], target: float | None, progress: bool
) -> Diagnosis:
    problem = study.problem
    with progress_bar("Diagnosing", progress) as bar:
        try:
            workshop = Workshop(study)
        except (TypeError, ValueError):
            problem.errors(study.folds)  # a model's own refusal says best what is wrong
            raise
        bar.total = 2 + len(workshop.steps) + 2 * (target is None)
        own, baseline = workshop.as_it_is(), study.baseline()
        bar.update()
        learning, cv = study.learning_curve(own), own.cv[0]
        bar.update()
        trials, references = run(workshop.steps, bar, notes), []
        useful = [trial for trial in trials if trial.fair_cv.mean() < 0.9 * cv.mean()]
        if target is None:
            references = run({"a linear model": partial(linear_reference, workshop)}, bar, notes)
            to_beat = min(trial.cv[0] for trial in [baseline, *references, *useful])
            flexible = partial(flexible_references, study, to_beat)
            references += run({"flexible models": flexible}, bar, notes)

    if target is None:
        best = min([*references, *useful, baseline], key=lambda trial: trial.fair_cv.mean())
        level = best.fair_cv
        source = f"this model with {best.name}" if best in trials else best.name
    else:
        level, source = np.full(len(cv), float(target)), "your target"
    evidence = Evidence(
        train=own.train[0],
        cv=cv,
        level=level,
        baseline=baseline.cv,
        noise=min([level.mean(), *(trial.noise for trial in references)]),
        is_target=target is not None,
        classifies=problem.classifies,
        rows=len(study.table),
        more_data=more_data(learning),
    )
    verdict, reasons = judge(evidence)
    ranked = _ranked(evidence, trials, references)
    helped = sum(remedy.gain > 0.005 * cv.mean() + 1e-12 * baseline.cv.mean() for remedy in ranked)
    return Diagnosis(
        verdict=verdict,
        reasons=tuple(reasons),
        remedies=tuple(ranked[:helped]),
        rejected=tuple(ranked[helped:]),
        warnings=tuple(cautions),
        notes=tuple(notes),
        train_error=float(own.train.mean()),
        cv_error=float(cv.mean()),
        level=float(level.mean()),
        level_source=source,
        baseline_error=float(baseline.cv.mean()),
        cost=getattr(problem.cost, "__name__", "error").replace("_", " "),
        learning_curve=learning,
        validation_curves=tuple(
            workshop.curves[k.param] for k in workshop.knobs if k.param in workshop.curves
        ),
        settings={knob.param: knob.own for knob in workshop.knobs},
        folds=study.folds,
    )


def _ranked(evidence: Evidence, trials: list[Trial], references: list[Trial]) -> list[Remedy]:
    """Largest gain first. Another model is offered if no change gets this one half way to it."""

    def measured(name: str, trial: Trial) -> Remedy:
        gains = evidence.cv - trial.cv
        return Remedy(name, trial.change, float(gains.mean()), margin(gains), trial.model)

    tried = [measured(trial.name, trial) for trial in trials]
    if references:
        rival = min(references, key=lambda trial: trial.cv.mean())
        switch = measured("another model", replace(rival, change=rival.name))
        left = switch.gain - max([0, *(remedy.gain for remedy in tried)])
        if left > max(switch.gain, evidence.slack(rival.cv.mean())) / 2:
            tried.append(switch)
    if evidence.more_data:
        tried.append(evidence.more_data)
    return sorted(tried, key=lambda remedy: -remedy.gain)


def progress_bar(title: str, shown: bool) -> tqdm:
    return tqdm(desc=title, unit="step", delay=PATIENCE, leave=False, disable=not shown)


def run(steps: dict[str, Step], bar: tqdm, notes: list[str]) -> list[Trial]:
    """The trials of every step. One that the model refuses becomes a note."""
    trials = []
    for name, step in steps.items():
        try:
            trials += step()
        except ValueError as error:
            notes.append(f"Could not try {name}: {str(error).strip().splitlines()[0]}")
        bar.update()
    return trials
