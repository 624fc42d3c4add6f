"""The Jinja2 environment for our templates, and an instructor's replacements for them."""

import functools
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from mlgrade.cache import cache_folder
from mlgrade_template.rendering import TEMPLATES

# Staff pages and host scripts keep their templates beside their code.
TEMPLATE_FOLDERS = [TEMPLATES, *sorted(Path(__file__).parent.glob("*/templates"))]


def number(value: float) -> str:
    """A mark without needless zeros: 4, 2.5 or 1.33."""
    return f"{value:.2f}".rstrip("0").rstrip(".")


def listed(keys: Sequence[str]) -> str:
    return ", ".join(keys[:10]) + (f" and {len(keys) - 10} more" if len(keys) > 10 else "")


def _with_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", str(escape(text))))


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """A folder that cannot be used costs only time."""

    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


@functools.cache
def environment(replacements: Path | None = None) -> jinja2.Environment:
    folders = [replacements, *TEMPLATE_FOLDERS] if replacements else TEMPLATE_FOLDERS
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=lambda name: ".html" in (name or ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(str(cache_folder())),
    )
    templates.filters.update(
        number=number,
        points=lambda value: f"{number(value)} point{'' if value == 1 else 's'}",
        with_code=_with_code,
        python=ascii,
    )
    return templates
