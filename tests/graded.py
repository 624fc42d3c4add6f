"""A small graded class, and a desk that is open on it."""

import base64
import csv
import io
import json
import re
import struct
import subprocess
import zlib
from contextlib import closing, contextmanager

from mlgrade.reports.attention import reasons_for_a_person
from mlgrade.reports.publish import Publisher
from mlgrade.store.folder import OutputFolder
from mlgrade.store.marks import DESK, Entry
from support import BIN, cells, gradebook, notebook

MEDIAN = "def centre(x):\n    return x - np.median(x)"
HOSTILE = """<script>document.title = 'run'</script><img src=/fetched onerror="document.title = 'run'">
<svg onload="document.title = 'run'"><image href="/fetched"/></svg><style>@import '/fetched';</style>
<iframe src="/fetched"></iframe><form action="/fetched"><button>Press</button></form>
<p style="background: url(/fetched)" onclick="document.title = 'run'">Styled</p>

[A link](javascript:document.title='run') [another](/fetched) ![remote](/fetched) ![drawn](attachment:a.svg)
$\\text{<script>document.title = 'run'</script>}$"""
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="30" height="20" onload="top.document.title = 'run'"><image href="/fetched"/><script>fetch('/fetched')</script><rect width="30" height="20"/></svg>"""


def png(width):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    # Not compressed, so that an inline one is longer than any answer may be.
    pixels = zlib.compress((b"\0" + b"\x40\x80\xc0" * width) * 100, 0)
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, 100, 8, 2, 0, 0, 0))
    data = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    return base64.b64encode(data).decode()


def answering(text, attachments=None, outputs=(), **answers):
    book = json.loads(notebook(cells(**answers), [f"**Your answer (why):** {text}"]))
    book["cells"][-1]["attachments"] = attachments or {}
    shown = [{"output_type": "display_data", "data": data} for data in outputs]
    book["cells"] += [{"cell_type": "code", "source": "plot()", "outputs": shown}] * bool(shown)
    return json.dumps(book).encode()


RICH = (
    "It is **centred**: $\\bar{x} = 0$, and\n\n$$\\begin{aligned} a &= b \\\\ c &= \\frac{1}{2} \\end{aligned}$$\n\n"
    f"![attached](attachment:my%20working.png) ![inline](data:image/png;base64,{png(102)}) The end."
)
UPLOADS = {
    "ann.ipynb": answering("Because of the intercept.", centre=MEDIAN),
    "ben.ipynb": answering("It looks nicer.", centre=MEDIAN),
    "cy/hw.ipynb": answering("No idea.", centre="from mine import centre"),
    "cy/mine.py": b"import numpy as np\n\n\ndef centre(x):\n    return x - np.sort(x)[-1]\n",
    "dee.ipynb": answering(
        RICH, {"my working.png": {"image/png": png(101)}}, [{"image/png": png(103)}]
    ),
    "eve.ipynb": answering(
        HOSTILE, {"a.svg": {"image/svg+xml": SVG}}, [{"image/svg+xml": SVG, "text/html": HOSTILE}]
    ),
    "fay.ipynb": notebook(cells(centre=MEDIAN)),
    "gus.ipynb": b"",
}


def sheet_rows(out):
    with open(out / "marks.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save_sheet(out, rows, student=None, **typed):
    """Save these rows, as they are or with cells typed into the student's last one."""
    rows = [dict(row) for row in rows]
    if student:
        [row for row in rows if row["student"] == student][-1].update(typed)
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(rows)
    (out / "marks.csv").write_text(text.getvalue(), newline="")


def enter_mark(out, student, mark, comment=""):
    save_sheet(out, sheet_rows(out), student, mark=mark, comment=comment)


@contextmanager
def open_desk(out, command=BIN / "mlgrade", port=0):
    """Gives the process, with the `address` that it printed and all that it `said`."""
    line = [command, "mark", out, "--port", str(port), "--no-browser"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as desk:
        try:
            desk.said = ""
            while not (found := re.search(r"(http://\S+)/\?token=\S+", desk.said)):
                line = desk.stdout.readline()
                assert line, desk.said
                desk.said += line
            desk.address, desk.root = found[0], found[1]
            yield desk
        finally:
            desk.terminate()


def mark_at_the_desk(out, key, question, points, comment=""):
    """What the desk stores for one student. Returns the change."""
    with closing(OutputFolder(out)) as folder:
        with folder.history.change("Marker A", "Marked.") as change:
            answer = folder.records.answer_ids(key)[question]
            version = folder.marks.entry(key, question).version
            entry = Entry(points, (), comment, answer, DESK, version)
            folder.marks.record(change, key, question, entry)
        Publisher(folder).everything()
    return change


def awaiting(out):
    """Each student who needs a person, and why."""
    with closing(OutputFolder(out)) as folder:
        cards = (folder.scorecard(folder.records[one.key]) for one in folder.records.students())
        reasons = {card.student.key: " ".join(reasons_for_a_person(card)) for card in cards}
    return {key: why for key, why in reasons.items() if why}


def totals(out):
    return {key: row["total"] for key, row in gradebook(out).items()}


def of_a_pair(data):
    """A Gradescope export of one upload by two students."""
    people = "".join(f"  - :name: Sample {one}\n    :sid: {one}\n" for one in ("p1", "p2"))
    metadata = f"submission_1:\n  :submitters:\n{people}"
    return {"submission_metadata.yml": metadata.encode(), "submission_1/hw.ipynb": data}
