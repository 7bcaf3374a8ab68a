"""However a learner shuffles, copies and deletes cells, the instructor's tests are what is run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlcourse.teaching.assignments import plan
from mlcourse.teaching.assignments.cells import read_cells
from mlcourse.teaching.assignments.markers import TEXT_STUB
from mlcourse.teaching.assignments.source import read_assignment
from tests.grading.samples import RIGHT, SOURCE, as_json, at, cell, save, solved

CELLS = solved()
ANSWERS = [CELLS[at(CELLS, name)] for name in ("mean", "scaled", "largest")]
OTHERS = [made for made in CELLS if made not in ANSWERS] + [cell("scratch = 1")]


@given(st.lists(st.sampled_from(OTHERS), max_size=20), st.data())
def test_each_test_runs_once_and_passes(tmp_path_factory, others, data):
    assignment = read_assignment(save(tmp_path_factory.getbasetemp() / "plan.ipynb", SOURCE))
    answers = [data.draw(st.sampled_from([a, cell(a["source"])])) for a in ANSWERS]
    cells = data.draw(st.permutations(others + answers))
    steps = plan.steps(assignment, read_cells(as_json(cells).encode()))
    tests = [(step.question, step.source) for step in steps if step.question]
    assert tests == [(name, SOURCE[at(SOURCE, name)]["source"]) for name in ("q1", "q2", "q3")]
    namespace = {}
    for step in steps:
        exec(step.source, namespace)
    assert namespace["earned"] == 4


def test_a_notebook_in_order_runs_as_it_stands_up_to_the_last_test(source):
    steps = plan.steps(
        read_assignment(source), read_cells(as_json([*CELLS, cell("after()")]).encode())
    )
    assert [step.source for step in steps if step.number] == [RIGHT[n] for n in RIGHT if n != "why"]
    assert len(steps) == 7


@pytest.mark.parametrize(
    ("asked", "handed_in", "expected"),
    [
        ("A? 1 B? 2", "A? one B? two", ["one", "two"]),
        ("A? 1 B? 2", "A? one more B? two", ["one\n\nmore", "two"]),
        ("A? 1 B? 2", "A? stub B? two", [None, "two"]),  # a guess never leads to a 0
        ("A? 1 B? 2", "A? B? two", [None, "two"]),
        ("A? 1 B? 2", "A? code B? two", [None, "two"]),
        ("A? 1 B? 2", "A? one edited two", [None, None]),
        ("A? 1 B? 2", "A? one two", [None, None]),
        ("A? 1 B? 2", "B? two A? one", [None, None]),
        ("A? 1 2", "A? one two", [None, None]),
        ("A? 1 2", "A? stub one", ["one", None]),
    ],
)
def test_written_answers_without_ids_or_metadata(tmp_path, asked, handed_in, expected):
    """Each word is a cell. An answer is taken by its place only where no other could be."""
    flags = {"points": 1, "grade": True, "solution": True}
    source = [cell(w, w, "markdown", **(flags if w.isdigit() else {})) for w in asked.split()]
    special = {"stub": cell(TEXT_STUB, kind="markdown"), "code": cell("scratch = 1")}
    cells = [special.get(word, cell(word, kind="markdown")) for word in handed_in.split()]
    answers = plan.written_answers(
        read_assignment(save(tmp_path / "hw.ipynb", source)), read_cells(as_json(cells).encode())
    )
    assert [answer.text for answer in answers.values()] == expected
