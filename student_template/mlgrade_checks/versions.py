"""Telling students that their Python or libraries are not the grader's, and how to mend that."""

import importlib.metadata
import platform
import sys

from .portability import the_grader


def differences() -> list[str]:
    """A paragraph for Python and one for the libraries, each ending in the line that mends it."""
    grader, paragraphs = the_grader(), []
    python = ".".join(platform.python_version_tuple()[:2])
    in_a_kernel = "ipykernel" in sys.modules
    if python not in grader.pythons:
        said = f"Careful: you have Python {python}, and the grader {' or '.join(grader.pythons)}."
        program = "--with jupyterlab jupyter lab" if in_a_kernel else "pytest"
        line = f"uv run --python {grader.pythons[0]} --with-requirements requirements.txt {program}"
        mend = f" To use its Python, run this in a terminal:\n    {line}"
        paragraphs.append(said if "google.colab" in sys.modules else said + mend)
    yours = {name: _in_use(name) for name in grader.versions}
    if other := [name for name, version in grader.versions.items() if yours[name] != version]:
        listed = "; ".join(
            f"{name} {yours[name] or 'not at all'}, and the grader {grader.versions[name]}"
            for name in other
        )
        pins = " ".join(f"{name}=={version}" for name, version in grader.versions.items())
        then, pip = (", then restart the kernel", "%pip") if in_a_kernel else ("", "python -m pip")
        paragraphs.append(
            f"Careful: you have {listed}. Code that works for you may then lose marks. "
            f"Run this{then}:\n    {pip} install {pins}"
        )
    return paragraphs


def own_versions() -> str:
    libraries = (
        f"{name} {version}" for name in the_grader().versions if (version := _in_use(name))
    )
    return ", ".join([f"Python {platform.python_version()}", *libraries])


def _in_use(package: str) -> str:
    """Once it is imported, installing another version changes nothing."""
    module = sys.modules.get("sklearn" if package == "scikit-learn" else package)
    try:
        version = getattr(module, "__version__", None) or importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return ""
    return str(version).partition("+")[0]
