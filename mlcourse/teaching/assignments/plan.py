"""Line a submission up with the source: which code runs in what order, and what was written."""

import ast
from dataclasses import dataclass, replace

from mlcourse.teaching.assignments.cells import Cell, defined, parse, squeezed, used
from mlcourse.teaching.assignments.source import Assignment, Part


@dataclass(frozen=True)
class Step:
    """Code to run: the learner's cell ``number``, or with number 0 a cell of the instructor's."""

    source: str
    number: int = 0
    question: str = ""  # set for a test
    early: bool = False  # an extra run of a cell that is out of place; its errors mean nothing


@dataclass(frozen=True)
class Answer:
    text: str | None  # "" if left blank, None if not found
    pictures: list[str]


def resemblance(assignment: Assignment, cells: list[Cell]) -> float:
    """The share of the assignment's fixed cells that a notebook has, word for word."""
    fixed = [part for part in assignment.parts if not part.is_answer] or assignment.parts
    texts = {squeezed(cell.source) for cell in cells}
    return sum(squeezed(part.released) in texts for part in fixed) / len(fixed)


def recognise(assignment: Assignment, cells: list[Cell]) -> list[Part | None]:
    """For each cell, the part of the source it is a copy of, or None if the learner added it."""
    parts = assignment.parts
    by_name = {part.cell.grade_id: part for part in parts if part.cell.grade_id}
    by_id = {part.cell.id or f"cell-{part.number}": part for part in parts}
    by_text: dict[str, list[Part]] = {}
    for part in parts:
        by_text.setdefault(squeezed(part.released), []).append(part)
    found: list[Part | None] = []
    last = 0
    for cell in cells:
        alike = by_text.get(squeezed(cell.source), []) if cell.source.strip() else []
        next_alike = next(
            (part for part in alike if part.number > last), alike[0] if alike else None
        )
        found.append(match := by_name.get(cell.grade_id) or by_id.get(cell.id) or next_alike)
        last = match.number if match else last
    return found


def steps(assignment: Assignment, cells: list[Cell]) -> list[Step]:
    """The learner's code in the learner's order, with the instructor's tests and locked cells."""
    found = recognise(assignment, cells)
    copies: dict[int, list[int]] = {}  # where each part is
    added: dict[int, Step] = {}
    for at, (cell, part) in enumerate(zip(cells, found, strict=True)):
        if part and part.is_code:
            if part.is_locked and (extras := _extras(assignment, part, cell)):
                added[at] = Step(extras, at + 1, early=True)
            copies.setdefault(part.number, []).append(at)
            untouched = squeezed(cell.source) == squeezed(part.released)
            if copies[part.number] == [at] or part.is_test or (part.is_answer and untouched):
                continue
        if cell.kind == "code":
            added[at] = Step(cell.source, at + 1)

    placed: list[tuple[float, Step]] = list(added.items())
    latest = -0.5  # the place of the last of the parts so far
    code = [part for part in assignment.parts if part.is_code]
    starts = [copies[p.number][0] for p in code if p.number in copies and not p.is_test]

    def end_of_question(after: float) -> float:
        """The place just before the next code that came with the assignment and is not a test."""
        return min((at - 0.5 for at in starts if at > after), default=len(cells))

    for part, following in zip(code, [*code[1:], None], strict=True):
        places = copies.get(part.number, [])
        place: float = places[0] if places else latest
        if part.is_test:
            place = min([end_of_question(latest), *(at for at in places if at > latest)])
            placed.append((place, Step(part.cell.source, question=part.cell.grade_id)))
        elif part.is_locked or not places:
            placed.append((place, Step(part.released)))
        else:
            placed.append((place, Step(cells[places[0]].source, places[0] + 1)))
        if part.is_answer:
            ahead = copies.get(following.number, []) if following else []
            due = min([end_of_question(place), *(at for at in ahead if at > place)])
            elsewhere = _elsewhere(assignment, part, placed[-1][1].source, added, place, due)
            placed += [(place, replace(step, early=True)) for step in elsewhere]
        latest = max(latest, place)
    ordered = [step for _, step in sorted(placed, key=lambda pair: pair[0])]
    while ordered and not ordered[-1].question:  # what follows the last test cannot change a grade
        ordered.pop()
    return ordered


def _extras(assignment: Assignment, part: Part, cell: Cell) -> str:
    """The imports and helpers that a learner typed into a cell that the instructor's replaces."""
    if cell.source == part.released:
        return ""
    taken = {name for p in assignment.parts if p.is_code for name in defined(parse(p.released))}
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef
    nodes = (node for node in parse(cell.source).body if isinstance(node, kinds))
    try:
        return "\n".join(ast.unparse(node) for node in nodes if defined(node) - taken)
    except RecursionError:
        return ""


def _elsewhere(
    assignment: Assignment, part: Part, answer: str, added: dict[int, Step], at: float, due: float
) -> list[Step]:
    """Added cells that define what an unfinished answer cell should, but too early or too late."""
    missing = part.defines & assignment.tested_names
    if "NotImplementedError" not in answer:
        missing -= defined(parse(answer))
    if not missing:
        return []
    trees = {place: parse(step.source) for place, step in added.items()}
    defines = {place: defined(tree) for place, tree in trees.items()}
    if not any(missing & names for place, names in defines.items() if not at < place < due):
        return []
    if missing <= {name for place in added if at < place < due for name in defines[place]}:
        return []
    given = {name for other in assignment.parts for name in other.defines}
    chosen: set[int] = set()
    wanted = set(missing)
    while wanted:  # the last definition of each name, then of the helpers that those use
        name = wanted.pop()
        homes = [p for p in added if name in defines[p] and (name in missing or p > at)]
        if homes and homes[-1] not in chosen:
            chosen.add(homes[-1])
            wanted |= used([trees[homes[-1]]]) - given
    return [added[place] for place in sorted(chosen)]


def written_answers(assignment: Assignment, cells: list[Cell]) -> dict[str, Answer]:
    """What there is to mark for each question without a test."""
    found = recognise(assignment, cells)
    written: dict[int, list[Cell]] = {part.number: [] for part in assignment.parts}
    present = {part.number for part in found if part}
    above, strays = None, set()
    for cell, part in zip(cells, found, strict=True):
        if (above := part or above) and squeezed(cell.source) == squeezed(above.released):
            continue
        if cell.source.strip():
            if above and above.is_question and not above.is_test:
                written[above.number].append(cell)
            elif above and (part is None or not part.is_code):  # at the very top, it is a name
                strays.add(cell.kind == "code")
    written |= _by_place(assignment, cells, found)
    answers = {}
    for name, question in assignment.questions.items():
        if not question.is_test:
            text = "\n\n".join(cell.source.strip() for cell in written[question.number])
            pictures = [picture for cell in written[question.number] for picture in cell.pictures]
            # A blank counts as one only if the answer cannot be in some other cell.
            sure = question.is_answer and question.number in present
            blank = "" if sure and question.is_code not in strays else None
            answers[name] = Answer(text or blank, pictures)
    return answers


def _by_place(
    assignment: Assignment, cells: list[Cell], found: list[Part | None]
) -> dict[int, list[Cell]]:
    """For an answer cell that is not recognised, whatever lies between its two neighbours."""
    known = [(at, part) for at, part in enumerate(found) if part]
    after = [(at, part.number) for at, part in known[1:]]
    after.append((len(cells), len(assignment.parts) + 1))
    written = {}
    for (start, above), (end, below) in zip(known, after, strict=False):
        if below != above.number + 2 or (above.is_question and not above.is_test):
            continue  # these cells could belong to more than one part
        lost = assignment.parts[above.number]
        between = [cell for cell in cells[start + 1 : end] if cell.source.strip()]
        fits = any(cell.kind == lost.cell.kind for cell in between)
        if lost.is_answer and fits and lost not in found:
            written[lost.number] = between
    return written
