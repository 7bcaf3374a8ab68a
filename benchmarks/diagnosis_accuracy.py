"""How often ``ml.diagnose`` is right, on generated problems whose true errors are known.

    python -m benchmarks.diagnosis_accuracy [tuning | held-out]

docs/diagnose.md gives the method and the results.
"""

import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

import mlcourse as ml
from benchmarks.diagnosis_families import Family
from benchmarks.diagnosis_held_out import HELD_OUT
from benchmarks.diagnosis_tuning import TUNING

GROUPS = {"tuning": (TUNING, 10_000), "held-out": (HELD_OUT, 30_000)}  # families, and a seed
VERDICTS = ["high bias", "high variance", "both", "good fit"]
FRESH_ROWS = 5_000
DRAWS = 3  # training sets over which the true errors are averaged
PER_VERDICT = 60
PER_FAMILY = 12  # of each verdict, so that no family decides a row of the matrix


@dataclass(frozen=True)
class Case:
    family: Family
    model: Any
    rows: int
    seed: int

    def sample(self, rows: int, draw: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.family.sample(rows, np.random.default_rng([self.seed, draw]))

    def errors(self, model: Any, draw: int = 1, doubled: bool = False) -> tuple[float, ...]:
        """J_train, the true error, and the noise floor. Draw 1 is the table that is diagnosed."""
        X, y, _ = self.sample(self.rows, draw)
        if doubled:
            more = self.sample(self.rows, 99)
            X, y = np.concatenate([X, more[0]]), np.concatenate([y, more[1]])
        fresh, truth, ideal = self.sample(FRESH_ROWS, 0)
        cost = ml.error_rate if self.family.classifies else ml.squared_cost
        fitted = clone(model).fit(X, y)
        return cost(y, fitted.predict(X)), cost(truth, fitted.predict(fresh)), cost(truth, ideal)


def true_verdict(case: Case) -> str | None:
    """None unless each fault is clearly there or clearly absent. ``diagnose`` plays no part."""
    draws = [case.errors(case.model, draw) for draw in range(1, DRAWS + 1)]
    train, test, floor = np.mean(draws, axis=0)
    absent, present = (0.02, 0.07) if case.family.classifies else (0, 0)

    def high(error: float, against: float) -> bool | None:
        if error - against >= max(0.5 * against, present):
            return True
        return False if error - against <= max(0.15 * against, absent) else None

    if high(test, floor) is False:
        return "good fit"
    faults = high(train, floor), high(test, max(train, floor))
    named: dict[tuple, str] = {
        (True, False): "high bias",
        (False, True): "high variance",
        (True, True): "both",
    }
    return named.get(faults)


def clear_cases(families: list[Family], seed: int) -> list[tuple[Case, str]]:
    """Draw a model and a size for each family in turn, until every verdict has its share."""
    rng, found, counts = np.random.default_rng(seed), [], Counter[Any]()
    for draw in range(3_000):
        family = families[draw % len(families)]
        model = family.models[rng.integers(len(family.models))]
        case = Case(family, model, int(rng.choice(family.sizes)), seed + draw)
        verdict = true_verdict(case)
        if verdict and counts[verdict] < PER_VERDICT and counts[family.name, verdict] < PER_FAMILY:
            counts.update([verdict, (family.name, verdict)])
            found.append((case, verdict))
        if len(found) == PER_VERDICT * len(VERDICTS):
            break
    print(f"{len(found)} clear problems kept of {draw + 1} drawn.", flush=True)
    return found


def outcomes(cases: list[tuple[Case, str]]) -> Iterator[dict[str, Any]]:
    for case, truth in cases:
        X, y, _ = case.sample(case.rows, 1)
        found = ml.diagnose(case.model, X, y, progress=False)
        first, helped = found.remedies[0] if found.remedies else None, False
        if first and truth != "good fit":
            after = case.errors(case.model if first.estimated else first.model, 1, first.estimated)
            helped = after[1] < case.errors(case.model)[1]
        yield {
            "family": case.family.name,
            "truth": truth,
            "verdict": found.verdict,
            "right": found.verdict == truth,
            "remedy": first.name if first else "none",
            "helped": helped,
        }


def summary(results: pd.DataFrame) -> str:
    matrix = pd.crosstab(results.truth, results.verdict)
    faulty = results[results.truth != "good fit"]
    parts = [
        matrix.reindex(index=VERDICTS, columns=[*VERDICTS, "unclear"], fill_value=0),
        results.groupby("family").right.agg(["sum", "size"]),
        faulty.groupby("remedy").helped.agg(["sum", "size"]),
        f"Right verdicts: {results.right.sum()} of {len(results)} ({results.right.mean():.1%})",
        f"First remedy helped: {faulty.helped.sum()} of {len(faulty)} ({faulty.helped.mean():.1%})",
    ]
    return "\n\n".join(map(str, parts))


def main(group: str = "held-out") -> None:
    warnings.simplefilter("ignore")  # some of the models are meant to be bad
    cases = clear_cases(*GROUPS[group])
    print(summary(pd.DataFrame(outcomes(cases))))


if __name__ == "__main__":
    main(*sys.argv[1:])
