"""`course new`: a course that works as it is."""

import re
from datetime import date, timedelta
from pathlib import Path

from mlgrade.course import FILE
from mlgrade.errors import MlgradeError
from mlgrade.file_io import write_tree
from mlgrade.rendering import environment
from mlgrade.submissions.sheets import to_csv

STUDENTS = 6


def scaffold(folder: Path, first_day: date, students: int = STUDENTS) -> Path:
    """Write the course into `folder`, and return the file to edit."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MlgradeError(f"{folder} already exists and is not an empty folder.")
    title = " ".join(re.findall(r"[^\W_]+", folder.resolve().name)) or "course"
    template = environment().get_template("new_course.yaml.j2")
    text = template.render(
        title=title[0].upper() + title[1:], day=lambda n: first_day + timedelta(n)
    )
    ids = [f"s{number:03}" for number in range(1, students + 1)]
    roster = [
        ("id", "name", "email", "section", "role"),
        *(
            (id, f"Sample Student {at + 1}", f"{id}@example.edu", "AB"[at % 2], "student")
            for at, id in enumerate(ids)
        ),
        ("t001", "Sample Assistant", "t001@example.edu", "", "ta"),
        ("i001", "Sample Instructor", "i001@example.edu", "", "instructor"),
    ]
    pairs = [("id", "group"), *((id, f"pair {at // 2 + 1}") for at, id in enumerate(ids))]
    files = {FILE: f"{text}\n", "roster.csv": to_csv(roster), "pairs.csv": to_csv(pairs)}
    files[".gitignore"] = environment().get_template("gitignore.j2").render() + "\n"
    write_tree(folder, {name: content.encode() for name, content in files.items()})
    return folder / FILE
