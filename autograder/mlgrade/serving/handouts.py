"""What students download from the site: the built folder, with a last cell that hands in there."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlgrade.course import sources
from mlgrade.course.ledger import Description
from mlgrade.course.model import Course
from mlgrade.file_io import Content, blocks_of, write_atomically

if TYPE_CHECKING:
    from mlgrade.importers.compiled import CompiledAssignment

FOLDER, COLAB = NAMES = ("folder.zip", "colab.ipynb")
_STAMP = "made.json"
_SENDING = "mlgrade_checks/sending.py"


def file_of(course: Course, key: str, name: str) -> Path:
    return course.path / "handouts" / key / name


def are_current(course: Course, key: str, address: str) -> bool:
    if not (stamp := file_of(course, key, _STAMP)).exists():
        return False
    made_for, description = json.loads(stamp.read_bytes())
    source = course.slot(key).source
    return made_for == address and not sources.has_changed(source, Description(*description))


def write(course: Course, key: str, compiled: "CompiledAssignment", address: str) -> None:
    from mlgrade.handout.archive import package_folder, write_zip
    from mlgrade.handout.choosing import handout_of

    handout, assignment = handout_of(compiled), compiled.assignment
    (folder := file_of(course, key, FOLDER).parent).mkdir(parents=True, exist_ok=True)
    to = f"{address}/api/assignments/{key}"
    built = handout.folders("notebook")
    files = dict(built.student)
    for name in (name for name in built.handed_in if name.endswith(".ipynb")):
        files[name] = _handing_in(files[name], to, built.handed_in)
    if _SENDING not in files:  # another tool's assignment has none of our package
        files |= {_SENDING: package_folder("mlgrade_checks") / "sending.py"}
    write_zip(partial := folder / f".{FOLDER}", {f"{key}/{name}": files[name] for name in files})
    os.replace(partial, folder / FOLDER)
    colab = (
        {} if assignment.is_imported or assignment.tree.paths else handout.folders("colab").student
    )
    notebooks = [name for name in colab if name.endswith(".ipynb")]
    if notebooks and set(colab) <= {notebooks[0], "requirements.txt"}:
        write_atomically(folder / COLAB, _handing_in(colab[notebooks[0]], to, notebooks))
    else:  # its data is too large to travel inside a notebook
        (folder / COLAB).unlink(missing_ok=True)
    description = sources.description_of(course.slot(key).source, compiled.loaded)
    write_atomically(folder / _STAMP, json.dumps([address, description]))


def _handing_in(content: Content, to: str, names: list[str]) -> bytes:
    book: dict[str, Any] = json.loads(b"".join(blocks_of(content)))
    last = book["cells"][-1]
    if (source := "".join(last["source"])).startswith("make_upload("):
        last["source"] = f"{source.removesuffix(')')}, to={json.dumps(to)})"
    else:
        call = f"hand_in({json.dumps(to)}, {json.dumps(names)})"
        code = f"from mlgrade_checks.sending import hand_in\n\n{call}"
        cell: dict[str, Any] = {
            "cell_type": "code",
            "execution_count": None,
            "metadata": {},
            "outputs": [],
        }
        has_ids = book.get("nbformat_minor", 0) >= 5
        book["cells"].append(cell | {"source": code} | ({"id": "hand-in"} if has_ids else {}))
    return json.dumps(book, indent=1).encode()
