"""The tables that come with the course. ``data/README.md`` credits their makers."""

from functools import cache

import pandas as pd

from mlcourse.files import bundled


def load(name: str) -> pd.DataFrame:
    """Return a bundled table by name, such as ``"auto_mpg"``. The target is its last column."""
    table = _original(name).copy()
    table.columns = table.columns.copy(deep=True)  # which DataFrame.copy leaves shared
    return table


@cache
def _original(name: str) -> pd.DataFrame:
    if name == "digits":
        from sklearn.datasets import load_digits

        return load_digits(as_frame=True).frame.rename(columns={"target": "digit"})
    tables = {path.stem: path for path in bundled("data").glob("*.csv")}
    if name not in tables:
        raise ValueError(
            f"There is no bundled table called {name!r}. Choose from "
            f"{', '.join(sorted([*tables, 'digits']))}, or open your own with read_table(path)."
        )
    return pd.read_csv(tables[name], keep_default_na=False, na_values=[""])
