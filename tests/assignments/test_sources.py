"""The shape of each assignment, and the learners' copies."""

import ast
import re
import symtable

import pytest

from mlcourse.teaching.assignments.markers import HIDDEN_TESTS, MARK_SCHEME
from mlcourse.teaching.assignments.release import release
from tests.assignments.solved import ROOT, SOURCES, assignment, cells, functions
from tests.assignments.variants import HELPERS
from tests.chapters import harness

each = pytest.mark.parametrize("number", SOURCES)


def test_chapters_1_to_8_have_an_assignment_of_the_same_name():
    chapters = sorted(path.name for path in ROOT.glob("notebooks/0[1-8]_*.ipynb"))
    assert [path.name for path in SOURCES.values()] == chapters
    assert sorted(path.name for path in ROOT.glob("notebooks/assignments/*.ipynb")) == chapters


@each
def test_the_learners_copy_is_current(number, tmp_path):
    fresh = release(SOURCES[number], tmp_path)
    kept = ROOT / "notebooks/assignments" / fresh.name
    assert kept.read_text(encoding="utf-8") == fresh.read_text(encoding="utf-8"), (
        f"Run: mlcourse release assignments/{fresh.name} --out notebooks/assignments"
    )


@each
def test_the_points_are_as_announced(number):
    points = [part.points for part in assignment(number).questions.values()]
    text = "\n".join(part.released for part in assignment(number).parts)
    assert points == [int(n) for n in re.findall(r"(?m)^#+ .*\((\d+) points\)$", text)]
    assert points == [12] * 5 + [10] * 4 and len(functions(number)) == 5


@each
def test_each_rubric_and_mark_scheme_adds_up(number):
    parts = assignment(number).parts
    for question, answer in zip(parts, parts[1:], strict=False):
        if answer.is_answer and answer.is_question:
            rubric = question.released.partition("*Rubric:")[2]
            shares = re.findall(r"\((\d+)\)", rubric)
            assert sum(map(int, shares)) == answer.points
            if not answer.is_code:
                scheme = re.findall(r"(?m)^- (\d+):", answer.secret(MARK_SCHEME))
                assert sum(map(int, scheme)) == answer.points
                assert answer.released == "YOUR ANSWER HERE"


@each
def test_hidden_tests_do_not_overwrite_a_learners_helpers(number):
    for part in assignment(number).parts:
        for node in ast.parse(part.secret(HIDDEN_TESTS)).body:
            if isinstance(node, ast.FunctionDef | ast.Assign):
                assert re.match(r"(def )?(_hidden_|_right_|_marks |OWN_WORK)", ast.unparse(node))


def bound(code):
    symbols = symtable.symtable(code, "cell", "exec").get_symbols()
    return {symbol.get_name() for symbol in symbols if symbol.is_assigned()}


@each
def test_visible_tests_keep_results_under_names_of_their_own(number):
    """They run before the hidden tests, so a helper that they overwrote would cost marks."""
    for name in functions(number):
        for node in ast.parse(cells(number)[f"{name}_visible"]).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.value).startswith(f"{name}("):
                assert all(result.startswith("your_") for result in bound(ast.unparse(node)))


@each
def test_given_cells_leave_alone_the_chapters_functions_and_other_likely_helpers(number):
    chapter = "\n".join(cell.source for cell in harness.cells(int(number)))
    likely = HELPERS | set(re.findall(r"(?m)^def (\w+)", chapter))
    for part in assignment(number).parts:
        if part.is_code and not part.is_answer:
            assert not likely & bound(part.released), part.cell.grade_id


@each
def test_a_figure_task_names_variables_that_exist(number):
    parts = assignment(number).parts
    (at,) = [i for i, part in enumerate(parts) if part.cell.grade_id == "figure"]
    named = set(re.findall(r"`(\w{2,})[^`]*`", parts[at - 1].released))
    given = {name for part in parts[:at] if part.is_code for name in bound(part.released)}
    assert named and named <= given
