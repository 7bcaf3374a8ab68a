"""Faults in the table itself, which make any score misleading."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlcourse.inputs import Fold

ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|row)$|^unnamed: 0$)|[a-z](Id|ID)$|编号|序号")


def _is_id(values: pd.Series) -> bool:
    """Of a column that ``_may_be_id``: each row has its own text, or a count, or it is named so."""
    known = values.dropna()
    if len(known) < 10 or known.nunique() < 0.9 * len(known):
        return False
    if values.dtype.kind not in "iuf":
        return True
    counts_rows = known.is_monotonic_increasing and (known.diff() == 1).mean() > 0.7
    return bool(counts_rows or ID_NAME.search(str(values.name)))


def gives_away(values: pd.Series, y: np.ndarray, classifies: bool) -> bool:
    """Sorted by this one column, do neighbouring rows have all but the same target?"""
    numeric = values.dtype.kind in "iuf"
    key = values.to_numpy(float, na_value=np.nan) if numeric else pd.factorize(values)[0]
    order = np.argsort(key, kind="stable")
    before, after = order[:-1], order[1:]
    if not numeric:  # categories have no order, so only rows of one category are neighbours
        alike = key[before] == key[after]
        before, after = before[alike], after[alike]
    if len(before) < max(19, len(y) / 2):
        return False
    if not classifies:
        return bool(np.mean((y[before] - y[after]) ** 2) < 0.015 * 2 * y.var())
    shares = np.bincount(y) / len(y)
    by_chance = len(before) * (1 - shares @ shares)
    borders = len(shares) - 1 if numeric else 0
    return bool(by_chance > 8 and (y[before] != y[after]).sum() - borders < 0.05 * by_chance)


def ids(table: pd.DataFrame) -> list:
    """A lone column is passed over, here and below: it is all that the model has."""
    suspects = [i for i, (_, values) in enumerate(table.items()) if _may_be_id(values)]
    if not suspects or table.shape[1] < 2:
        return []
    columns = table.iloc[~_hashes(table).duplicated().to_numpy(), suspects].items()
    return [name for name, values in columns if _is_id(values)]


def _may_be_id(values: pd.Series) -> bool:
    """No fractions, and enough different values. This quick look spares hashing every row."""
    if values.dtype.kind == "f":
        numbers = np.asarray(values.array, dtype=float)
        if (numbers > np.floor(numbers)).any():
            return False
    return len(values.unique()) >= 9


def _hashes(table: pd.DataFrame) -> pd.Series:
    return pd.util.hash_pandas_object(table, index=False, categorize=False)


def leaks(table: pd.DataFrame, y: np.ndarray, classifies: bool) -> list:
    rows = np.random.default_rng(0).permutation(len(y))[:20_000]  # ties must not keep y's order
    y = pd.factorize(y[rows])[0] if classifies else pd.Series(y[rows]).rank().to_numpy()
    columns = table.iloc[rows].items() if table.shape[1] > 1 else ()
    return [name for name, values in columns if gives_away(values, y, classifies)]


def copies(table: pd.DataFrame, y: np.ndarray) -> np.ndarray | None:
    """A number for each row, shared by its copies. None if there are none beyond chance.

    In a table of a few yes-or-no answers, or of few kinds of row, different examples often match.
    """
    if len(named := ids(table)) < table.shape[1]:
        table = table.drop(columns=named)
    whole = pd.concat([table.reset_index(drop=True), pd.Series(y)], axis=1, ignore_index=True)
    codes = pd.factorize(_hashes(whole))[0]
    first = np.unique(codes, return_index=True)[1]
    if len(first) == len(codes) or len(first) < 20:
        return None
    by_chance = pairs = len(first) * (len(first) - 1) / 2
    for _, values in whole.iloc[first].items():
        counts = values.value_counts(dropna=False).to_numpy()
        by_chance *= counts @ (counts - 1) / 2 / pairs
    few_values = whole.iloc[:, :-1].nunique().max() <= 5 and by_chance > 0.01
    return None if few_values or len(codes) - len(first) < 20 * by_chance else codes


def crossing(copy_of: np.ndarray, folds: list[Fold]) -> int:
    """How many held-out rows have a copy among the rows trained on."""
    seen = [test[np.isin(copy_of[test], copy_of[train])] for train, test in folds]
    return len(np.unique(np.concatenate(seen)))


def warnings_about(
    table: pd.DataFrame, y: np.ndarray, classifies: bool, copy_of: np.ndarray | None, folds: list
) -> Iterator[str]:
    for name in leaks(table, y, classifies):
        yield (
            f"Column {name!r} may give away the target: alone, it predicts it almost perfectly. "
            "If it would not be known when a prediction is needed, drop it and start again."
        )
    for name in ids(table):
        yield (
            f"Column {name!r} looks like an ID: each row has its own value. A model can memorise "
            "it, but it says nothing about new rows. Drop it."
        )
    if copy_of is not None:
        count = f"Duplicate rows: {len(y) - copy_of.max() - 1:,} of {len(y):,} repeat another."
        if crossed := crossing(copy_of, folds):
            yield (
                f"{count} Across folds, {crossed:,} are tested after training on a copy, which "
                "flatters J_cv."
            )
        else:
            yield f"{count} Across folds they would flatter J_cv, so copies share a fold."
    if classifies:
        counts = pd.Series(y).value_counts()
        if counts.iloc[0] >= 4 * counts.iloc[-1]:
            yield (
                f"The classes are imbalanced: '{counts.index[0]}' has {counts.iloc[0]:,} rows and "
                f"'{counts.index[-1]}' has {counts.iloc[-1]:,}. A low error rate can hide a class "
                "that is never found, so check the recall of each class."
            )
