"""Text columns and missing values, prepared inside a pipeline so that no fold sees another.

Reading the table is the slow part, and learns nothing, so a curve does it once for all its folds.
That is why this is not scikit-learn's imputer and one-hot encoder, whose numbers it gives.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlcourse.inputs import Fold, times_as_numbers

MOST_CATEGORIES = 30
UNSEEN = -1


class OneHot(NamedTuple):
    """How one column's categories become 0/1 columns."""

    line: np.ndarray  # for each code, its line of ``lines``
    lines: np.ndarray

    @classmethod
    def of(cls, codes: np.ndarray, kinds: int) -> Self:
        """The last line, for an unseen category, is the mean. Zeros would favour the rare ones."""
        counts, line = np.bincount(codes, minlength=kinds + 1), np.full(kinds + 1, UNSEEN)
        seen = np.flatnonzero(counts)
        width = min(len(seen), MOST_CATEGORIES)
        common = seen[np.argsort(counts[seen], kind="stable")][-MOST_CATEGORIES + 1 :]
        line[seen] = width - 1  # the rarest share the last column
        line[np.sort(common)] = range(len(common))
        return cls(line, np.vstack([np.eye(width), np.bincount(line[codes]) / len(codes)]))


class Recipe(NamedTuple):
    """All that is learnt from the training rows."""

    medians: np.ndarray
    one_hots: list[OneHot]

    @classmethod
    def of(cls, numbers: np.ndarray, codes: np.ndarray, words: list[list[str]]) -> Self:
        ordered, known = np.sort(numbers), np.count_nonzero(numbers == numbers, axis=1)
        low, high = ordered[np.arange(len(numbers)), [(known - 1) // 2, known // 2]]
        one_hots = [
            OneHot.of(line, len(kinds) + 1) for line, kinds in zip(codes, words, strict=True)
        ]
        return cls(np.where(known > 0, low / 2 + high / 2, 0), one_hots)

    def __call__(self, numbers: np.ndarray, codes: np.ndarray) -> np.ndarray:
        pairs = zip(self.one_hots, codes, strict=True)
        filled = np.where(np.isnan(numbers.T), self.medians, numbers.T)
        return np.hstack([filled, *(lines[line[own]] for (line, lines), own in pairs)])


class Prepare(TransformerMixin, BaseEstimator):
    """Any table as numbers: first its numeric columns, then 0/1 columns for its text."""

    def fit(self, X: Any, y: Any = None) -> Self:
        self.recipe_ = Recipe.of(*self._read(X), self.words_)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        numbers, codes = self._read(X)
        self.recipe_ = Recipe.of(numbers, codes, self.words_)
        return self.recipe_(numbers, codes)

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        table = _table(X)
        if hasattr(self, "feature_names_in_") and isinstance(X, pd.DataFrame):
            if absent := [name for name in self.feature_names_in_ if name not in table]:
                raise ValueError(f"X lacks these columns, which the model was fitted on: {absent}.")
            table = table[self.feature_names_in_]
        if (width := table.shape[1]) != self.n_features_in_:
            raise ValueError(f"X has {width} columns, but the model had {self.n_features_in_}.")
        return self.recipe_(*self._coded(table, [_words(table, i) for i in self.text_]))

    def each_fold(self, X: Any, folds: Sequence[Fold]) -> Iterator[np.ndarray]:
        """Each fold's training rows and then its held-out rows, prepared by its training rows."""
        numbers, codes = (reader := Prepare())._read(X)
        for fold in folds:
            rows, m = np.concatenate(fold), len(fold[0])
            own = numbers.take(rows, axis=1), codes.take(rows, axis=1)
            yield Recipe.of(own[0][:, :m], own[1][:, :m], reader.words_)(*own)

    def _read(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Note the table's columns and words, and return it ``_coded``."""
        table = _table(X)
        validate_data(self, table, skip_check_array=True)
        numeric = np.array([kind.kind in "biuf" for kind in table.dtypes])
        self.numeric_, self.text_ = np.flatnonzero(numeric), np.flatnonzero(~numeric).tolist()
        texts = [_words(table, i) for i in self.text_]
        self.words_ = [sorted(set(found)) for _, found in texts]
        return self._coded(table, texts)

    def _coded(self, table: pd.DataFrame, texts: list) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, with NaN for gaps, and the words' codes: both columns × rows."""
        codes = np.empty((len(texts), len(table)), dtype=np.intp)
        for line, words, (places, found) in zip(codes, self.words_, texts, strict=True):
            code_of = dict(zip(words, count(), strict=False))
            line[:] = np.array([*(code_of.get(word, UNSEEN) for word in found), len(words)])[places]
        return _floats(table.take(self.numeric_, axis=1)), codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _table(X: Any) -> pd.DataFrame:
    """A DataFrame's names become text, since scikit-learn takes numbers for positions."""
    if issparse(X):
        raise ValueError("A sparse X holds only numbers, so it needs no preparing.")
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise ValueError(f"X must be a table of rows and columns, but has shape {np.shape(X)}.")
    table = times_as_numbers(X)
    if isinstance(X, pd.DataFrame):
        table.columns = pd.Index([*map(str, X.columns.tolist())], dtype=object)
    return table


def _floats(table: pd.DataFrame) -> np.ndarray:
    for i, kind in enumerate(table.dtypes):
        if kind.kind not in "biuf":  # such as None or pd.NA in a new row
            try:
                table.isetitem(i, table.iloc[:, i].astype("Float64"))
            except (TypeError, ValueError):
                name = table.columns[i]
                raise ValueError(
                    f"Column {name!r} held numbers in training, but now text."
                ) from None
    numbers = table.to_numpy(dtype=float, na_value=np.nan).T
    if (infinite := np.isinf(numbers).any(axis=1)).any():
        raise ValueError(f"Column {table.columns[infinite.argmax()]!r} holds an infinite value.")
    return numbers


def _words(table: pd.DataFrame, i: int) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the column's distinct words, or −1 if missing; and those words."""
    cells = table.iloc[:, i]
    places, found = pd.factorize(
        cells.map(_word, na_action="ignore") if cells.dtype == object else cells.array
    )
    return places, [*map(_word, found.tolist())]


def _word(value: Any) -> str:
    """1 and 1.0 are one category: a gap in a column of codes turns the one into the other."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def prepared(model: Any) -> Pipeline:
    """Put ``model`` behind a step that turns any table into numbers.

    Dates and durations become years, and a missing number its column's median. A text column
    becomes a 0/1 column for each category, missing being one of them; beyond 30, the rarest share
    a column. An unseen category takes each column's mean. Settings are named ``model__lam`` etc.
    """
    return Pipeline([("prepare", Prepare()), ("model", model)])
