import ast
import json
import random

import pytest

from copies import DISGUISED, ESSAY, ORIGINAL, honest
from mlgrade.api import open_assignment
from mlgrade.handout.base import FORMATS
from mlgrade.handout.choosing import handout_of
from mlgrade.similarity.code import Given, code_parts
from mlgrade.similarity.evidence import evidence_for
from mlgrade.similarity.pairs import Comparison
from mlgrade.similarity.reading import Reader
from mlgrade.similarity.works import Mistake, Role, Text, Work
from mlgrade.submissions.documents import read_document
from support import SMALL


def work(id, cells, **more):
    return Work(id, [Text(f"cell {n}", text) for n, text in enumerate(cells)], **more)


CLASS = [work(f"honest{n}", honest(n)) for n in range(30)]


def pairs(*works, handout=()):
    every = [*CLASS, *works]
    return [(every[a].id, every[b].id) for a, b, _ in Comparison(every, handout).pairs()]


def shapes(*cells):
    return {shape for cell in cells for part in code_parts(cell, Given()) for shape in part.shapes}


def test_natural_answers_make_no_pair_though_some_are_the_same_to_the_letter():
    assert pairs(work("author", ORIGINAL), work("twin", honest(0)), work("too", honest(1))) == []


def test_a_disguised_copy_is_the_only_pair():
    assert pairs(work("author", ORIGINAL), work("copier", DISGUISED)) == [("author", "copier")]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a = x * 2\n b = y + 1\n return a - b", "q = y + 1\n sum = x * 2\n return sum - q"),
        ("if x == 0:\n  return y", "is_zero = 0 == x\n if is_zero:\n  return y"),
        ("return np.dot(x, y)", "return numpy.dot(\n  x,\n  y,\n )"),
        ("return x * y + 1", "z: int = 3\n result = x * y + 1\n return result"),
        (
            "if x < y:\n  return x\n else:\n  return 0",
            "if not y > x:\n  return 0\n else:\n  return x",
        ),
        ("for v in x:\n  y = y + v", "if True:\n  for w in x:\n   unused = []\n   y += w"),
        ("self.w = x\n return self.w @ y", "self.weights = x\n return self.weights @ y"),
    ],
)
def test_a_disguise_takes_no_shape_away(one, other):
    original, copy = (shapes(f"def f(x, y):\n {body}") for body in (one, other))
    assert original and original <= copy


@pytest.mark.parametrize("other", ["x[i] + x[i]", "x[i] - x[j]", "y[i] + y[j]", "x[i] + x[0]"])
def test_other_code_has_another_shape(other):
    template = "def f(x, y):\n i, j = 1, 2\n return {}"
    assert shapes(template.format("x[i] + x[j]")) - shapes(template.format(other))


def test_code_that_does_not_parse_is_still_compared():
    broken = [[cell.replace("):", ")") for cell in ORIGINAL] for _ in range(2)]
    broken[1] = [cell.replace("total", "acc").replace("left", "n") for cell in broken[1]]
    assert pairs(work("a", broken[0]), work("b", broken[1])) == [("a", "b")]


def test_partners_are_not_paired_and_count_as_one():
    team = [work(f"partner{n}", ORIGINAL, group="x") for n in range(25)]
    assert pairs(*team) == []
    assert len(pairs(*team, work("copier", DISGUISED))) == len(team)


def test_what_was_handed_out_is_nobodys():
    handout = [Text("", cell) for cell in ORIGINAL]
    assert pairs(work("a", ORIGINAL), work("b", DISGUISED), handout=handout) == []


def test_a_ring_is_found_whole():
    ring = [work(f"r{n}", DISGUISED if n % 2 else ORIGINAL) for n in range(12)]
    crowd = [work(f"more{n}", honest(n)) for n in range(170)]
    found = pairs(*ring, *crowd)
    assert len(found) == 12 * 11 / 2 and all(a[0] == b[0] == "r" for a, b in found)


def test_earlier_students_are_paired_only_with_this_years():
    earlier = [work(id, ORIGINAL, role=Role.EARLIER) for id in ("old", "older")]
    assert pairs(*earlier, work("new", DISGUISED)) == [("new", "old"), ("new", "older")]


def test_a_found_solution_is_not_hidden_by_the_many_who_took_it():
    takers = [work(f"taker{n}", DISGUISED) for n in range(20)]
    found = pairs(*takers, work("found", ORIGINAL, role=Role.FOUND))
    assert found == [(one.id, "found") for one in takers]


def test_a_wrong_output_counts_by_how_rare_it_is():
    def strength(holders):
        wrong = [work(str(n), [], mistakes=[Mistake("energy", "abc")]) for n in range(holders)]
        return Comparison([*wrong, *CLASS]).strength(0, 1)

    assert strength(2) > strength(6) > strength(31) == 0


@pytest.mark.parametrize(
    "essay",
    [
        ESSAY,
        "损失函数的等高线是一条又长又窄的斜谷每一步都在两壁之间来回弹跳减去均值以后山谷就与坐标轴对齐了",
    ],
)
def test_a_written_answer_is_found_with_other_case_and_stops(essay):
    texts = (essay, f"Well: {essay.upper().replace(',', ';')}")
    assert pairs(*(Work(text[:4], [Text("Why", text, False)]) for text in texts))


def test_the_evidence_marks_the_shared_lines_and_counts_the_others():
    third = work("third", [ORIGINAL[3].replace("history", "h").replace("(1, 2)", "range(2)")])
    comparison = Comparison([work("a", ORIGINAL), work("b", DISGUISED), third, *CLASS])
    matches = evidence_for(comparison, comparison.pairs()[0])["matches"]
    assert sum(match["share"] for match in matches) == pytest.approx(1)
    by_title = {tuple(side["title"] for side in match["sides"]): match for match in matches}
    assert ("running_mean", "average") in by_title and by_title["grow", "grow"]["others"] == 0
    lines = by_title["grow", "grow"]["sides"][1]["lines"]
    assert [(*line["pieces"][-1], line["others"]) for line in lines][1:6] == [
        ("  unused = 17", False, None),
        ("steps=[ x ]", True, 1),
        ("for n in (1,", True, 0),
        ("2):", True, 0),
        ("steps.append(steps[-1]*rate)", True, 1),
    ]


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_is_left_of_an_untouched_handout(format):
    handout = handout_of(open_assignment(SMALL))
    reader = Reader([Text("", cell.text, cell.is_code) for cell in handout.cells()])
    folders = handout.folders(format)
    [name] = folders.handed_in

    def own(files):
        cells = read_document(name, files[name]).cells
        return reader.read(work("", [cell.text for cell in cells if cell.is_code])).features

    assert own(folders.solution) and not own(folders.student)


def test_no_text_stops_it_and_none_is_run(tmp_path):
    draws, source = random.Random(0), "\n".join(ORIGINAL)
    cells = [
        f"open({str(tmp_path / 'ran')!r}, 'w')",
        "x = " + " + ".join(["1"] * 900),
        "x = " + "(" * 500 + ")" * 500,
        "x = 0x" + "f" * 4400,
        "s = '\ud800' # \ud800 \0",
        "\n\n%%bash\nls",
        "%%writefile a.py\nclass A:\n  class B: pass\n  def f(self): pass; pass",
        "%time a = 1; b = 2\n!pip install \\\n x",
        "def f(): return 1\rdef g(): return 2\x0c\nmatch x:\n case [1, *a] if a: pass",
        "try: a\nexcept E as e: b\nelse: c\nfinally: d\nf = lambda a: 1 if a else 2",
        "'''" + "\\" * 3001,
    ]
    for _ in range(60):
        at = draws.randrange(len(source))
        cells.append(
            source[:at] + draws.choice("('\"#:\n\t%\\") + source[at + draws.randrange(9) :]
        )
    for cell in cells:
        comparison = Comparison([work(id, [cell, ORIGINAL[1], ORIGINAL[2]]) for id in "ab"])
        [pair] = comparison.pairs()
        json.dumps(evidence_for(comparison, pair))
    assert not (tmp_path / "ran").exists()


def test_the_order_of_the_class_changes_no_score():
    works = [work("a", ORIGINAL), work("b", [ast.unparse(ast.parse(c)) for c in DISGUISED]), *CLASS]
    [forwards], [backwards] = (Comparison(one).pairs() for one in (works, works[::-1]))
    assert forwards.score == pytest.approx(backwards.score)
