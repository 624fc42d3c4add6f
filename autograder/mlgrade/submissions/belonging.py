"""Telling work on another assignment from unfinished work on this one."""

import re
from collections.abc import Mapping

from mlgrade.submissions.documents import document_in
from mlgrade.submissions.program import RequiredNames
from mlgrade.submissions.upload import Upload

ANOTHER_ASSIGNMENT = "This seems to be work on another assignment. Is it the right file?"
# A student may well have deleted the stubs that they did not get to.
FEW_OF_OURS = 1 / 3
MANY_OTHERS = 3
_CHECKED = re.compile(r"""(?m)^grader\.check\(\s*["'](.{1,100}?)["']""")
_DEFINED = re.compile(r"(?m)^(?:def|class) +(\w+)")
_SET = re.compile(r"(?m)\b(\w{1,100}) ?(?:=(?!=)|,[\w, ]{1,100}=(?!=))|(?:def|class) +(\w+)")


def is_for_another_assignment(upload: Upload, required: Mapping[str, RequiredNames]) -> bool:
    paths = [path for path in upload.files if "mlgrade_checks/" not in path][:100]
    documents = filter(None, (document_in(path, upload.files[path]) for path in paths))
    code = "\n".join(cell.text for one in documents for cell in one.cells if cell.is_code)
    named = {id: {*one.names} for id, one in required.items() if one.names}
    if not (code.strip() and named):
        return False
    bound = {name for found in _SET.findall(code) for name in found}
    share = sum(not bound.isdisjoint(names) for names in named.values()) / len(named)
    ours = {*required, *(name for names in named.values() for name in names)}
    has_other_checks = bool(set(_CHECKED.findall(code)) - ours)
    has_other_work = len(set(_DEFINED.findall(code)) - ours) >= MANY_OTHERS
    return not share or (share <= FEW_OF_OURS and (has_other_checks or has_other_work))
