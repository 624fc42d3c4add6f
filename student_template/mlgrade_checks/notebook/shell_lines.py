"""A notebook's shell commands, as they run on a machine with no network."""

import os
import re
import shutil
import subprocess
import tempfile

_FETCHES = (
    r"wget|curl|gdown|kaggle|apt(?:-get)?|git +(?:clone|pull|lfs)|(?:hf|huggingface-cli) +download"
    r"|(?:uv +|\S+ +-m +)?(?:pip3?|conda|mamba)(?: +-\S+)* +(?:un)?install"
)
# To the end of its pipeline, with any `> file`, which the shell would empty before it failed.
_DOWNLOAD = re.compile(
    rf"""(?m)(^|[;&(]|\|\||\bthen|\bdo|\belse)[ \t]*(?:sudo +)?(?:{_FETCHES})(?![\w.-])"""
    r"""(?:"[^"]*"|'[^']*'|\\\n|>&|&>|\|(?!\|)|&(?![&\s]|$)|[^;&|)\n"'])*"""
)
_ONLY_LOOKS = re.compile(
    r"(?:\s*(?:false|ls|pwd|cat|head|tail|wc|echo|nvidia-smi|pip3? +(?:list|show|freeze))\b"
    r"[^;&|>\n]*[;&|\n]*)*"
)


def without_downloads(script: str) -> str:
    """Each fails at once, and leaves the file that it would have written as it is."""
    return _DOWNLOAD.sub(r"\1 false ", script)


def only_looks(script: str) -> bool:
    """Whether, with no network, running it would change nothing."""
    return bool(_ONLY_LOOKS.fullmatch(without_downloads(script)))


def run(script: str) -> tuple[int, str]:
    """Its exit code, and what it printed. It does not wait for what it starts with `&`."""
    offline = without_downloads(script)
    if offline.strip() == "false":
        return 1, ""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        code = subprocess.call(
            offline,
            shell=True,
            executable=shutil.which("bash") if os.name == "posix" else None,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        output.seek(0)
        return code, output.read()
