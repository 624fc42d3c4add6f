"""The Jinja2 environment of the pages that staff and students read."""

import base64
import functools
import hashlib
from typing import Any

import jinja2
from markupsafe import Markup

from mlgrade.errors import AuthoringError
from mlgrade.rendering import environment, number
from mlgrade.store.lines import adrift, by_position


def _prose(text: str, attachments: dict[str, str] | None = None) -> Markup:
    from mlgrade.reports.prose import plain_prose, prose  # slow to import

    return prose(text, attachments) if attachments else plain_prose(text)


def _inline(text: str) -> Markup:
    """A marker's words, in which only `code` and $mathematics$ are not plain text."""
    if not any(sign in text for sign in ("$", r"\(")):
        return Markup(environment().filters["with_code"](text))
    from mlgrade.reports.prose import with_mathematics

    return with_mathematics(text)


def _signed(points: float) -> str:
    return f"{'−' if points < 0 else '+' * (points > 0)}{number(abs(points))}"


def _sha256(script: str) -> str:
    """By which a page's policy lets its own script run, and no other."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()


@functools.cache
def pages(replacements: tuple[tuple[str, str], ...] = ()) -> jinja2.Environment:
    """`replacements` are the names and texts of an instructor's own templates."""
    ours = environment()
    assert ours.loader
    found = ours.overlay(
        loader=jinja2.ChoiceLoader([jinja2.DictLoader(dict(replacements)), ours.loader]),
        cache_size=100,
    )
    found.filters = {**ours.filters, "prose": _prose, "inline": _inline, "signed": _signed}
    found.filters.update(sha256=_sha256, by_position=by_position, adrift=adrift)
    return found


def page(name: str, replacements: dict[str, str], **context: Any) -> str:
    try:
        return pages(tuple(replacements.items())).get_template(name).render(**context).strip()
    except jinja2.TemplateError as error:
        raise AuthoringError(f"the template {name} fails: {error}") from error
