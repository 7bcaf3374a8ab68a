import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

import mlcourse as ml
from mlcourse.cli import app
from mlcourse.evaluation.diagnosis.contest import contest, guess_task
from mlcourse.evaluation.diagnosis.verdict import Evidence, judge
from mlcourse.report.pages import report_html, summary


def flats(rows=80):
    rng = np.random.default_rng(0)
    area, lift = rng.uniform(20, 120, rows).round(1), rng.choice(["yes", "no"], rows)
    rent = (8 * area + 150 * (lift == "yes") + rng.normal(0, 60, rows)).round(2)
    return pd.DataFrame({"flat": np.arange(rows), "area": area, "lift": lift, "rent": rent})


def run(*arguments):
    return CliRunner().invoke(app, ["diagnose", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture(scope="module")
def found():
    return contest(flats(), "rent")


def test_the_winner_is_scored_on_rows_that_nothing_was_chosen_on(found):
    table = flats()
    held = table["rent"].isin(found.truth)
    assert (held.sum(), found.rows) == (16, 64)
    assert [t.name for t in found.entries][-1] == "the baseline"
    model = found.winner.model.fit(table.loc[~held, ["area", "lift"]], table["rent"][~held])
    h = model.predict(table.loc[held, ["area", "lift"]])
    assert found.test_error == pytest.approx(ml.squared_cost(table["rent"][held], h), rel=1e-3)
    assert found.test_interval[0] < found.test_error < found.test_interval[1]

    table.loc[held, ["area", "rent"]] *= 3
    spoiled = contest(table, "rent")
    assert spoiled.test_error > 5 * found.test_error
    assert [t.cv.tolist() for t in spoiled.entries] == [t.cv.tolist() for t in found.entries]
    assert repr(spoiled.diagnosis) == repr(found.diagnosis)


def test_an_id_is_left_out_and_said_to_be(found):
    assert found.columns == ["area", "lift"] and "'flat' looks like an ID" in summary(found)


def test_the_pages_own_tags_are_not_shown_as_text(found):
    page = BeautifulSoup(report_html(found, "flats.csv"), "html.parser").body
    assert {"--groups", "--time", "--keep"} <= {code.text for code in page("code")}
    assert "cv" in {sub.text for sub in page("sub")} and "</" not in page.text


def test_a_give_away_is_scored_both_ways():
    table = flats(40).assign(yearly=lambda t: 12 * t["rent"])
    found = contest(table, "rent", keep=["flat"])
    assert "flat" in found.columns
    assert "'yearly' may give away" in summary(found) and "Without 'yearly'" in summary(found)


def test_copies_groups_and_later_rows_stay_out_of_training():
    table = flats(40)
    twice = contest(pd.concat([table, table.assign(flat=table["flat"] + 40)]), "rent")
    assert set(pd.Series(twice.truth).value_counts()) == {2} and "Duplicate" in summary(twice)
    by_time = contest(table, "rent", time="flat")
    assert by_time.truth.tolist() == table["rent"].tail(8).tolist()
    table["house"] = table.pop("flat") // 4
    by_house = contest(table, "rent", groups="house")
    assert set(table[table["rent"].isin(by_house.truth)]["house"].value_counts()) == {4}


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b", "c"], "classification"),
        ([0, 1], "classification"),
        ([0.5, 1.5], "classification"),
        ([1.0, 2.0, 3.0, np.nan], "classification"),
        (range(11), "regression"),
        ([0.5, 1.5, 2.5], "regression"),
    ],
)
def test_the_task_is_worked_out(values, task):
    assert guess_task(pd.Series(list(values) * 5))[0] == task


def test_the_command_reads_a_messy_file_and_can_be_told_the_task(tmp_path):
    table = flats(40).assign(stars=lambda t: (t.pop("rent") // 300).astype("Int64"))
    table.loc[:2, "stars"], table.loc[5, "area"] = None, None
    text = "Rents à Paris\n\n" + table.to_csv(sep=";", decimal=",", index=False, na_rep="?")
    file, out = tmp_path / "flats.csv", tmp_path / "new folder" / "r.html"
    file.write_bytes(text.encode("cp1252"))
    common = [file, "--target", "stars", "--out", out, "--encoding", "cp1252"]
    printed = run(*common).stdout
    assert "Task: classification" in printed and "no target: 3." in printed
    assert "C4.5 tree" in out.read_text(encoding="utf-8")
    assert "Task: regression" in run(*common, "--task", "regression").stdout
    assert "<b>regression</b>" in out.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--target", "Rnet"], "Did you mean 'rent'"),
        (["--target", "rent", "--drop", "aera"], "Did you mean 'area'"),
        (["--target", "rent", "--drop=area", "--drop=lift", "--drop=flat"], "No column is left"),
        (["--target", "lift", "--task", "regression"], "Regression needs numbers"),
        (["--target", "rent", "--task", "classification"], "too many to be classes"),
        (["--target", "rent", "--time", "lift"], "time holds text"),
        (["--target", "rent", "--out", "flats.csv"], "a file of its own"),
        (["--target", "rent", "--out", "mine.html"], "not an earlier report"),
    ],
)
def test_refusals_name_the_cause_and_lose_nothing(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    flats().to_csv("flats.csv", index=False)
    (tmp_path / "mine.html").write_text("my own page", encoding="utf-8")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(ValueError, match=cause):
        run("flats.csv", *arguments)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_notebook_card_keeps_names_as_text():
    table = flats().rename(columns={"flat": "<b>R&D</b> $5-$10 id"})
    card = ml.diagnose(ml.PolynomialRegression(), table, table.pop("rent"))._repr_html_()
    assert "&lt;b&gt;R&amp;D&lt;/b&gt; $5-$10 id" in card and "<i>J</i><sub>cv</sub>" in card
    assert "Verdict: good fit" in card and card.count("data:image/png") == 2


@pytest.mark.browser
def test_the_page_stands_alone_fits_a_phone_and_keeps_names_as_text(browser, tmp_path):
    name = "<i>rent</i> in $ & $\\frac"
    page_text = report_html(contest(flats(40).rename(columns={"rent": name}), name), "<u>.csv")
    (tmp_path / "r.html").write_text(page_text, encoding="utf-8")
    page, requests = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.inner_text("h1") == f"Predicting {name}" and "<u>.csv" in page.inner_text("main")
    assert page.evaluate("[...document.images].filter(i => i.naturalWidth && i.alt).length") >= 4
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_columns_that_were_set_aside_are_named():
    with pytest.raises(ValueError, match="once 'rent', 'flat' and empty ones are set aside"):
        contest(flats()[["flat", "rent"]], "rent", time="flat")


def test_equal_figures_are_not_said_to_differ():
    cv = np.array([2169.0, 2170, 2171])
    reasons = judge(Evidence(cv, cv, cv + 1, cv * 9, 2171, False, False, 99, None))[1]
    assert reasons[0] == "J_cv (2,170) is close to the level (2,170)."
