"""Reading tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_wine

import mlcourse as ml
from benchmarks.harness import Row, peak_megabytes, race
from mlcourse import datasets
from mlcourse.files import bundled

same = partial(pd.testing.assert_frame_equal, check_dtype=False)

# How a file is saved: the options that write it, and those with which pandas reads it back.
SAVED: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "semicolons and decimal commas": ({"sep": ";", "decimal": ","},) * 2,
    "UTF-16 with tabs": ({"sep": "\t", "encoding": "utf-16"},) * 2,
    "a title and `?`": ({"na_rep": "?"}, {"skiprows": 2, "na_values": "?"}),
}


def survey(rows: int) -> pd.DataFrame:
    """Counts, measurements and answers, some with gaps."""
    rng = np.random.default_rng(1)
    table = pd.DataFrame(rng.normal(50, 20, (rows, 5)).round(2)).add_prefix("measure")
    table[["age", "visits", "income"]] = rng.integers(0, [90, 12, 90_000], (rows, 3))
    for name in "region", "plan", "answer", "outcome":
        table[name] = rng.choice(["north", "south", "basic", "premium", "unsure"], rows)
    gaps = ["measure0", "visits", "plan"]
    table[gaps] = table[gaps].mask(rng.random((rows, 3)) < 0.05)
    return table


def size(table: pd.DataFrame) -> str:
    return f"{len(table):,} × {table.shape[1]}"


def against_csv(job: str, path: Path, peer: str = "", **options: Any) -> Row:
    ours, theirs = partial(ml.read_table, path), partial(pd.read_csv, path, **options)
    return race(f"`read_table`, {job}", f"pandas `read_csv`{peer}", ours, theirs, same)


def clean_files(path: Path) -> Iterator[Row]:
    for name in "buys_computer", "wine", "heart_disease", "penguins", "votes":
        yield against_csv(f"`{name}`, {size(ml.load(name))}", bundled("data") / f"{name}.csv")
    normal = pd.DataFrame(np.random.default_rng(0).normal(size=(100_000, 30))).add_prefix("x")
    for kind, table in [
        ("breast cancer", load_breast_cancer(as_frame=True).frame),
        ("mixed", survey(5_000)),
        ("mixed", survey(200_000)),
        ("numbers", normal.round(4)),
    ]:
        table.to_csv(path, index=False)
        yield against_csv(f"{kind}, {size(table)}", path)
    ours = peak_megabytes(partial(ml.read_table, path))
    yield Row("… its peak memory", "the file", ours, path.stat().st_size / 1e6, unit="MB")


def saved_files(path: Path) -> Iterator[Row]:
    for table in survey(300), survey(50_000):
        for form, (written, read) in SAVED.items():
            table.to_csv(path, index=False, **written)
            if "skiprows" in read:
                path.write_bytes(b"Survey results\n\n" + path.read_bytes())
            yield against_csv(f"{form}, {size(table)}", path, ", told every option", **read)
        table.to_csv(path, index=False, sep=";")
        job = f"semicolons, {size(table)}"
        yield against_csv(job, path, " with `sep=None`", sep=None, engine="python")


def workbooks(path: Path) -> Iterator[Row]:
    small = ml.load("heart_disease")
    for table, engine in (small, "openpyxl"), (small, "calamine"), (survey(20_000), "calamine"):
        table.to_excel(path, index=False)
        ours, theirs = partial(ml.read_table, path), partial(pd.read_excel, path, engine=engine)
        job = f"`read_table`, xlsx, {size(table)}"
        yield race(job, f"pandas `read_excel` with {engine}", ours, theirs, same)


def loading() -> Iterator[Row]:
    def first_load() -> pd.DataFrame:
        datasets._original.cache_clear()
        return ml.load("wine")

    def same_numbers(ours: pd.DataFrame, theirs: Any) -> None:
        np.testing.assert_allclose(ours.iloc[:, :-1], theirs.data)

    read = partial(pd.read_csv, bundled("data") / "wine.csv")
    for when, ours in ("first call", first_load), ("later calls", partial(ml.load, "wine")):
        job, theirs = f'`load("wine")`, {when}', partial(load_wine, as_frame=True)
        yield race(job, "pandas `read_csv`", ours, read, same)
        yield race(job, "scikit-learn `load_wine`", ours, theirs, same_numbers)


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        yield from clean_files(Path(folder, "table.csv"))
        yield from saved_files(Path(folder, "table.csv"))
        yield from workbooks(Path(folder, "table.xlsx"))
    yield from loading()
