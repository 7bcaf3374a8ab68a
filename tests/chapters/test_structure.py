"""What every chapter promises: its parts, its exercises and its quiz."""

import re
from importlib import import_module
from itertools import takewhile

import pytest

import mlcourse as ml
from tests.chapters.harness import NOTEBOOKS, cells, run, tagged

FILES = sorted(NOTEBOOKS.glob("[0-9]*.ipynb"))
CHAPTERS = [int(path.name[:2]) for path in FILES]
LECTURES = [chapter for chapter in CHAPTERS if 1 <= chapter <= 8]
CHECK = re.compile(r'ml\.check\(\s*"([\d.]+)",\s*(.*?),?\s*\)\s*$', re.DOTALL)


def exercises(chapter):
    found = any(tagged(cell, "answer") for cell in cells(chapter))
    return import_module(f"mlcourse.practice.chapters.chapter{chapter}").EXERCISES if found else {}


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_blank_answers_wait_and_folded_solutions_pass(chapter):
    seen, solved = [], []

    def attempt(cell, names):
        if tagged(cell, "answer"):
            name, answer = CHECK.search(cell.source).groups()
            assert ml.check(name, eval(answer, names)).status == "not attempted yet", name
            seen.append((name, answer))
        if tagged(cell, "solution"):
            assert "<summary>Hint</summary>" in cell.source
            (name, answer), folded = seen[-1], cell.source.split("<summary>Solution</summary>")[1]
            exec(re.search(r"```python\n(.*?)```", folded, re.DOTALL)[1], names)
            assert (verdict := ml.check(name, eval(answer, names))), f"{name}: {verdict}"
            solved.append(name)

    run(chapter, after=attempt)
    assert solved == [name for name, _ in seen] == list(exercises(chapter))


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_known_wrong_answer_gets_its_own_message(chapter):
    for name, exercise in exercises(chapter).items():
        assert exercise.mistakes, name
        assert ml.check(name, exercise.solution), name
        for message, wrong in exercise.mistakes.items():
            verdict = ml.check(name, wrong)
            assert (verdict.status, verdict.message) == ("not yet", message), name


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_quizzes_explain_every_option_and_have_one_right_answer(chapter):
    for cell in (cell for cell in cells(chapter) if tagged(cell, "quiz")):
        options = re.findall(r"<summary>(.*?)</summary>\n\n([✓✗]) (.{20,})\n", cell.source)
        assert len(options) == cell.source.count("<details>") >= 3, cell.source
        assert [mark for _, mark, _ in options].count("✓") == 1, cell.source
        assert not any("$" in option for option, _, _ in options), "TeX is not set in a summary"


@pytest.mark.parametrize("chapter", LECTURES)
def test_a_lecture_has_all_its_parts(chapter):
    text = "\n".join(cell.source for cell in cells(chapter))
    count = {
        tag: sum(tagged(cell, tag) for cell in cells(chapter))
        for tag in ("exercise", "quiz", "further", "terms")
    }
    assert count["exercise"] >= 4 and count["quiz"] >= 6
    assert count["further"] == count["terms"] == 1
    assert text.count("**Try this.**") >= 3 and text.count("**Predict.**") >= 3
    for heading in (
        "A common mistake",
        "The same job in scikit-learn",
        "Summary",
        "Further reading",
    ):
        assert f"## {heading}" in text


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_core_has_at_most_2000_words(chapter):
    """Its prose, without the quiz and the folded solutions. A lone symbol is not a word."""
    core = takewhile(lambda cell: not tagged(cell, "further"), cells(chapter))
    prose = [
        cell.source
        for cell in core
        if cell.cell_type == "markdown" and not (tagged(cell, "quiz") or tagged(cell, "solution"))
    ]
    words = sum(bool(re.search(r"\w", word)) for word in " ".join(prose).split())
    assert words <= 2000


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_chapter_is_saved_run_small_and_with_stills_only(path):
    assert path.stat().st_size < 1_100_000
    for cell in cells(int(path.name[:2])):
        assert "slide_type" in cell.metadata.get("slideshow", {}), cell.source
        assert cell.get("execution_count", 1) is not None
        for output in cell.get("outputs", []):
            assert output.output_type != "error" and output.get("name") != "stderr", cell.source
            assert not any("widget" in kind for kind in output.get("data", {}))
