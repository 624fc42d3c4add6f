"""One set of versions for students, the zip and `grade`: which packages, and at what versions."""

import functools
import importlib.metadata
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from email.message import Message
from email.parser import HeaderParser

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from mlgrade.authoring.assignment import Assignment
from mlgrade.importers.imported import Imported

ALWAYS_PINNED = ("numpy", "pandas", "matplotlib")
OLDEST_PYTHON, COLABS_PYTHON, NEWEST_PYTHON = 10, 13, 14
# The libraries whose version, in another tool's list, bears on marks, with the module of each.
_LIBRARIES = {
    **{name: name for name in (*ALWAYS_PINNED, "scipy", "seaborn", "statsmodels", "torch")},
    "scikit-learn": "sklearn",
    "scikit-image": "skimage",
    "pillow": "PIL",
    "opencv-python": "cv2",
}

Wanted = dict[str, Requirement]


def parsed(lines: Iterable[str]) -> Wanted:
    """By name. Left out are pip's options, addresses, and what is for another system."""
    found: Wanted = {}
    for line in lines:
        with suppress(InvalidRequirement):
            one = Requirement(line)
            if not one.marker or one.marker.evaluate({"extra": ""}):
                found[canonicalize_name(one.name)] = one
    return found


def our_own() -> Wanted:
    return parsed(importlib.metadata.requires("mlgrade") or ())


def declared_by(assignment: Assignment) -> Wanted:
    """All that is to be pinned, with whatever versions the assignment itself asks for."""
    listed = parsed(assignment.requirements)
    if isinstance(assignment, Imported):
        listed = _bearing_on_marks(assignment, listed)
    return parsed(ALWAYS_PINNED) | listed


def _bearing_on_marks(assignment: Imported, listed: Wanted) -> Wanted:
    """Its list is often a whole environment, and nbgrader's folder has none."""
    modules = {module.partition(".")[0] for module in assignment.modules}
    modules -= {*sys.stdlib_module_names, *(name.partition(".")[0] for name in assignment.laid_out)}
    known = {name for name, module in _LIBRARIES.items() if module in modules}
    names = {name for name in known if installed(name)}
    if others := modules - {_LIBRARIES[name] for name in names} - {"otter"}:
        homes = importlib.metadata.packages_distributions()  # which is slow
        names |= {canonicalize_name(name) for module in others for name in homes.get(module, ())}
    kept = {
        name: one if not too_old(listed) else Requirement(name)
        for name, one in listed.items()
        if name in {*names, *known, *modules} or (name in _LIBRARIES and installed(name))
    }
    tools = our_own().keys() - set(ALWAYS_PINNED) | {"nbgrader", "mlgrade"}
    return {name: one for name, one in (parsed(sorted(names)) | kept).items() if name not in tools}


def too_old(listed: Wanted) -> list[str]:
    """Those that ask for an older version than mlgrade itself can run on."""
    ours = our_own()
    return [
        str(one)
        for name, one in listed.items()
        if name in ALWAYS_PINNED
        for bound in one.specifier
        if bound.operator in ("==", "<", "<=", "~=")
        and Version(bound.version.replace("*", "999")) < _floor(ours[name])
    ]


def _floor(requirement: Requirement) -> Version:
    return next(Version(bound.version) for bound in requirement.specifier if bound.operator == ">=")


def with_recorded(declared: Wanted, recorded: Mapping[str, str], outrank: bool) -> Wanted:
    """Unless they `outrank` it, a recorded version yields to a requirement that has changed."""
    recorded = {canonicalize_name(name): version for name, version in recorded.items()}
    return declared | {
        name: exactly(one, recorded[name])
        for name, one in declared.items()
        if name in recorded and (outrank or one.specifier.contains(recorded[name], True))
    }


def exactly(requirement: Requirement, version: str) -> Requirement:
    pinned = Requirement(str(requirement))
    pinned.specifier = SpecifierSet("" if pinned.url else f"=={version}")
    pinned.marker = None
    return pinned


def installed(name: str) -> str:
    """Its version, less any build such as `+cpu`; "" if it is not installed."""
    try:
        return Version(_metadata(name)["Version"]).public
    except importlib.metadata.PackageNotFoundError:
        return ""


def _metadata(name: str) -> Message:
    """That of pandas holds whole licences, so it is parsed again only when it has changed."""
    read = importlib.metadata.distribution(name).read_text
    return _parsed_once(read("METADATA") or read("PKG-INFO") or read("") or "")


_parsed_once = functools.cache(HeaderParser().parsestr)


def unmet(wanted: Wanted) -> list[str]:
    """Each that is not installed as it is wanted, with what is."""
    found = {name: installed(name) for name in wanted}
    return [
        f"{one} (you have {found[name] or 'none'})"
        for name, one in wanted.items()
        if not (found[name] and one.specifier.contains(found[name], True))
    ]


def module_of(package: str) -> str:
    return _LIBRARIES.get(package, package.replace("-", "_"))


def exact(versions: Mapping[str, str]) -> Wanted:
    return parsed(f"{name}=={version}" for name, version in versions.items())


def pythons_for(pins: Iterable[str]) -> list[str]:
    """Those that the packages allow, in the order in which the zip tries them."""
    needs = (_metadata(name).get("Requires-Python", "") for name in pins)
    allowed = SpecifierSet(",".join(filter(None, map(str, needs))))
    minors = [
        *range(COLABS_PYTHON, NEWEST_PYTHON + 1),
        *range(COLABS_PYTHON - 1, OLDEST_PYTHON - 1, -1),
    ]
    return [f"3.{minor}" for minor in minors if f"3.{minor}.99" in allowed]


def in_words(pythons: Iterable[str]) -> str:
    """A package states its oldest Python, but not the newest that it is built for."""
    return f"Python {min(pythons, key=Version)} or later"
