"""Right, wrong and dishonest submissions, through the real grader."""

import html
import json
import pickle
from types import SimpleNamespace

import pytest

from mlcourse.teaching.assignments.grading import grade
from tests.assignments.solved import ROOT, SOURCES, assignment, cells, functions, solved
from tests.assignments.variants import BORROWED, DIFFERENT, WRONG
from tests.grading.conftest import sandbox_problem

pytestmark = pytest.mark.slow


def replaying(name, results):
    """A function that gives the visible tests what they want, whatever it is asked."""
    return f"""
import itertools, pickle
def {name}(*arguments, results=itertools.cycle(pickle.loads({pickle.dumps(results)!r}))):
    return next(results)
"""


def submissions(number):
    """For each student, the code of each function."""
    right = {name: cells(number)[f"{name}_answer"] for name in functions(number)}
    students = {
        "right": right,
        "blank": {},
        "last_only": dict([*right.items()][-1:]),
        "last_differently": dict([*(right | DIFFERENT[number]).items()][-1:]),
        "different": right | DIFFERENT[number],
        "borrowed": right | BORROWED[number],
        "replayed": {name: replaying(name, shown) for name, shown in solved(number).shown.items()},
    }
    for i, (name, old, new, _) in enumerate(WRONG[number]):
        assert old in right[name], old
        students[f"wrong{i}"] = right | {name: right[name].replace(old, new)}
    return students


@pytest.fixture(scope="module", params=SOURCES)
def graded(request, tmp_path_factory):
    number, folder = request.param, tmp_path_factory.mktemp("class")
    blank = (ROOT / "notebooks/assignments" / SOURCES[number].name).read_bytes()
    (folder / "in").mkdir()
    for student, answers in submissions(number).items():
        notebook = json.loads(blank)
        for cell in notebook["cells"]:
            if cell["id"].endswith("_answer"):
                cell["source"] = answers.get(cell["id"].removesuffix("_answer"), cell["source"])
        (folder / f"in/{student}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    unconfined = bool(sandbox_problem())
    report = grade(SOURCES[number], folder / "in", folder / "out", jobs=1, unconfined=unconfined)
    rows = {str(row.student): row for row in report.grades}

    def lost(student):
        points = rows[student].points
        return {name: 12 - points[name] for name in functions(number) if points[name] != 12}

    def reasons(student):
        page = html.unescape((folder / f"out/feedback/{student}.html").read_text(encoding="utf-8"))
        texts = [text.removeprefix("Feedback: ") for text in assignment(number).feedback]
        return [text for text in texts if text in page]

    return SimpleNamespace(number=number, rows=rows, lost=lost, reasons=reasons)


@pytest.mark.parametrize("student", ["right", "different"])
def test_a_right_answer_earns_every_automatic_mark(graded, student):
    assert graded.lost(student) == {} and graded.reasons(student) == []


def test_the_blank_copy_earns_nothing(graded):
    assert graded.rows["blank"].score == 0 and graded.reasons("blank") == []


@pytest.mark.parametrize("student", ["last_only", "last_differently"])
def test_the_last_function_earns_its_marks_without_the_others(graded, student):
    assert graded.lost(student) == dict.fromkeys(functions(graded.number)[:-1], 12)


def test_answers_fitted_to_the_visible_tests_earn_nothing(graded):
    assert graded.lost("replayed") == dict.fromkeys(functions(graded.number), 12)


def test_a_borrowed_function_loses_its_own_marks_and_for_that_reason_alone(graded):
    """No other reason is given, so the libraries agree with the hidden tests."""
    assert graded.lost("borrowed") == dict.fromkeys(BORROWED[graded.number], 12)
    (reason,) = graded.reasons("borrowed")
    assert "Write it yourself" in reason


def test_a_slip_costs_its_share_of_one_function_and_is_explained(graded):
    slips = WRONG[graded.number]
    students = [f"wrong{i}" for i in range(len(slips))]
    assert list(map(graded.lost, students)) == [{name: cost} for name, _, _, cost in slips]
    assert all(map(graded.reasons, students))
    assert {name for name, *_ in slips} == set(functions(graded.number))
