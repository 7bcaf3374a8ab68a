"""A column that is not numbers: dates, true and false, or words."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from mlcourse.tables.columns import NO_NUMBER, Array, Column
from mlcourse.tables.numbers import NUMBER, UNIT, has_digits, usual_form


def dates_or_words(column: Column, values: list[str]) -> Array:
    """Numbers with a few stray words are refused, and so is a word that is spelled in two ways."""
    digits = has_digits(values)
    if digits and (dates := _dates(column, values)) is not None:
        return column.spread(values, dates)
    lower = {value: value.lower() for value in values}
    if {"true", "false"}.issuperset(lower.values()):
        return column.words(lower)
    usual = {value: usual_form(value) for value in values if lower[value] not in NO_NUMBER}
    if digits:
        _refuse_strays(column, usual)
    if len(usual) <= 30:
        _refuse_two_spellings(column, usual)
    return column.words({value: value for value in values})


def _refuse_strays(column: Column, usual: dict[str, str]) -> None:
    strays = min(
        (
            [value for value in usual if not form.fullmatch(usual[value])]
            for form in NUMBER.values()
        ),
        key=len,
    )
    numbers = len(usual) - len(strays)
    few = len(strays) <= max(1, numbers / 10) and numbers > 1
    if few and numbers <= 10:
        counts = column.counts()
        few = any(counts[value] == 1 for value in strays)  # or a scale: 1, 2, 3, "4 or more"
    mixed = len(usual) > 10 and all(map(UNIT.fullmatch, usual.values()))
    if mixed:  # such as 3 kg and 5 lb
        mixed = len({p[2] + p[4] for p in map(UNIT.fullmatch, usual.values()) if p}) <= 3
    if strays and (few or mixed):
        raise ValueError(
            f"{column.where(strays[0])}, among numbers written another way. "
            "Correct the cell, or pass it to missing= (--missing) if it means no value, or pass "
            "the column to text= (--text) if it is not numbers."
        )


def _refuse_two_spellings(column: Column, usual: dict[str, str]) -> None:
    words = {value: form.casefold().rstrip(".") for value, form in usual.items()}
    if len(set(words.values())) == len(words):
        return
    commonest: dict[str, str] = {}
    for value, _ in column.counts().most_common():
        if value in words and commonest.setdefault(words[value], value) != value:
            raise ValueError(
                f"{column.where(value)}, and elsewhere {commonest[words[value]]!r}. Spell them "
                "alike, or pass the column to text= (--text) if they differ."
            )


def _dates(column: Column, values: list[str]) -> np.ndarray | None:
    """The date that each value stands for, if most of the cells are dates."""
    if values[0].isdecimal() or not re.search(r"\d{4}", values[0]):
        return None
    with warnings.catch_warnings(action="ignore"):  # pandas warns when the day cannot be first
        forms = {guess_datetime_format(values[0], dayfirst=order) or "" for order in (False, True)}
    readings = [
        pd.to_datetime(values, format=form, errors="coerce", utc=True).tz_convert(None).to_numpy()
        for form in sorted({"ISO8601" if f.startswith("%Y-%m-%d") else f for f in forms})
        if not form.startswith("%Y" + form[2:3] + "%d")
        and (form == "ISO8601" or ("%d" in form and "%Y" in form))
    ]
    if not readings:
        return None
    cells = column.spread(values, np.ones(len(values))) == 1
    dated = [np.count_nonzero(~np.isnat(column.spread(values, dates))) for dates in readings]
    if max(dated) <= cells.sum() / 2:
        return None
    best = readings.pop(dated.index(max(dated)))
    advice = "Write dates as 2024-01-31, or pass the column to text= (--text)."
    if (odd := np.isnat(best)).any():
        raise ValueError(f"{column.where(values[odd.argmax()])}, unlike its dates. {advice}")
    if readings and not np.isnat(readings[0]).any() and (odd := best != readings[0]).any():
        where = column.where(values[odd.argmax()])
        raise ValueError(f"{where}: the day or the month could be first. {advice}")
    return best
