"""Accidents that should cost nothing, in the course's own assignments."""

import json
from pathlib import Path

import pytest

from mlcourse.teaching.assignments.grading import grade
from mlcourse.teaching.assignments.release import release
from mlcourse.teaching.assignments.sheets import as_text
from mlcourse.teaching.assignments.source import read_assignment
from tests.grading.samples import cell, hand_in, table

SOURCES = sorted((Path(__file__).parents[2] / "assignments").glob("*.ipynb"))


@pytest.mark.slow
@pytest.mark.parametrize("source", SOURCES, ids=lambda path: path.stem)
def test_rearranged_solutions_earn_every_tested_point(sandbox, source, tmp_path):
    parts = read_assignment(source).parts
    blank = json.loads(release(source, tmp_path / "handout").read_bytes())["cells"]
    pairs = list(zip(parts, blank, strict=True))
    work = [(p, c | {"source": p.cell.source} if p.is_answer else c) for p, c in pairs]
    tests, rest = [c for p, c in work if p.is_test], [c for p, c in work if not p.is_test]
    answers = [cell(p.cell.source) for p in parts if p.is_answer and not p.is_question]
    students = {
        "tests_first": tests + rest,
        "locked_cells_deleted": [c for p, c in work if not p.is_locked],
        "metadata_lost": [c | {"id": f"other-{p.number}", "metadata": {}} for p, c in work],
        "answers_at_the_top": answers + blank,
        "answers_at_the_end": blank + answers,
    }
    report = grade(source, hand_in(tmp_path / "in", **students), tmp_path / "out")
    full = {p.cell.grade_id: p.points for p in parts if p.is_test}
    earned = {str(g.student): {name: g.points[name] for name in full} for g in report.grades}
    assert earned == dict.fromkeys(students, full)
    rows = table(tmp_path / "out" / "marking.csv")
    shown = {row["question"]: row["answer"] for row in rows if row["student"] == "metadata_lost"}
    written = [p.cell for p in parts if p.is_answer and p.is_question]
    assert shown == {c.grade_id: as_text(c.source.strip()) for c in written}
