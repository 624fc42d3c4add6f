"""Markdown and mathematics as a notebook shows them, with nothing that could run or fetch."""

import base64
import functools
import html
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from mlgrade import rendering

# The converter recurses, in compiled code that cannot be stopped once it is too deep.
MAX_FORMULA = 3000
MAX_NESTING = 40

_HTML = frozenset(
    "b blockquote br center code del div em font hr i ins kbd li mark ol p pre s small span "  # noqa: SIM905
    "caption samp strong sub sup table tbody td tfoot th thead tr u ul".split()
)
_MATHML = frozenset(
    "math merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow mspace "  # noqa: SIM905
    "msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover".split()
)
_OF_MATHML = set(
    "accent accentunder columnspan depth display displaystyle form height largeop linethickness "  # noqa: SIM905
    "lspace mathvariant maxsize minsize movablelimits rspace scriptlevel stretchy style symmetric "
    "width".split()
)
_CLEANER = nh3.Cleaner(
    tags={*_HTML, *_MATHML, "img"},
    attributes={
        **dict.fromkeys(_MATHML, _OF_MATHML),
        **{cell: {"style", "colspan", "rowspan"} for cell in ("td", "th")},
        "img": {"src", "alt", "width"},
        "ol": {"start"},
        "*": set(),
    },
    url_schemes={"data"},
    attribute_filter=lambda tag, name, value: (
        None if name == "src" and not value.startswith("data:image/") else value
    ),
    filter_style_properties={
        "color",
        "text-align",
        "justify-items",
        "padding-left",
        "padding-right",
    },
)
_LATEX = LatexToMathML(fancy_error=False, allow_unreliable_rendering=True)
_OPENING = r"\\\[(?!-?[\d.]{1,6}[a-z]{2}\])"  # not the space after a line, as in \\[2pt]
# LaTeX's own delimiters. Jupyter documents them with two backslashes, and most write one.
_DELIMITED = re.compile(
    r"\\{1,2}\((?P<inline>(?:(?!\\\().)+?)\\{1,2}\)"
    rf"|\\?{_OPENING}(?P<displayed>(?:(?!{_OPENING}).)+?)\\{{1,2}}\]"
    rf"|\\begin\{{(?P<name>\w+\*?)\}}.{{1,{MAX_FORMULA}}}?\\end\{{(?P=name)\}}",
    re.DOTALL,
)
_CODE_OR_DELIMITED = re.compile(
    rf"(?P<code>(?<!`)(?P<run>`+)(?!`).*?(?<!`)(?P=run)(?!`)|~~~.*?~~~)|{_DELIMITED.pattern}",
    re.DOTALL,
)
# What MathJax takes and the converter does not, with the nearest that it does.
_RESPELLINGS = (
    (r"\\tag\*\{([^{}]*)\}", r"\\qquad\\text{\1}"),
    (r"\\tag\s*\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\label\{[^{}]*\}|\\no(?:number|tag)\b", ""),
    (r"\{split\}", "{aligned}"),
    (r"\{eqnarray\*?\}", "{align*}"),
)


def prose(text: str, attachments: Mapping[str, str] | None = None) -> Markup:
    """Attachments that the text does not name, such as a cell's outputs, follow it."""
    unused = dict(attachments or {})
    text = _CODE_OR_DELIMITED.sub(_on_one_line, text)
    rendered = _markdown().render(text, {"attachments": attachments or {}, "unused": unused})
    outputs = (_output(uri) for name, uri in unused.items() if name.startswith("output"))
    # Each is cleaned alone, so that a tag which one leaves open cannot hide the next.
    return Markup("".join(map(_CLEANER.clean, (rendered, *outputs))))


def _on_one_line(found: re.Match[str]) -> str:
    """Or a formula's line that starts with `-` would start a list."""
    is_left = found["code"] or re.search(r"\n\s*[\n>]|%", found[0])
    return found[0] if is_left else found[0].replace("\n", " ")


def _delimited(state: StateInline, is_silent: bool) -> bool:
    if not (found := _DELIMITED.match(state.src, state.pos, state.posMax)):
        return False
    if not is_silent:
        token = state.push("math_inline" if found["inline"] else "math_inline_double", "math", 0)
        token.content = found["inline"] or found["displayed"] or found[0]
    state.pos = found.end()
    return True


def _output(uri: str) -> str:
    media_type, _, data = uri.removeprefix("data:").partition(";base64,")
    if media_type.startswith("image/"):
        return _picture(uri, "A plot")
    text = base64.b64decode(data).decode(errors="replace")
    if media_type == "text/markdown":
        return str(prose(text))
    return text if media_type == "text/html" else f"<pre><samp>{html.escape(text)}</samp></pre>"


# A prompt is on every student's page, and each answer is on every writing of the class's.
plain_prose = functools.lru_cache(maxsize=4096)(prose)


def with_mathematics(text: str) -> Markup:
    parts = re.split(r"(`[^`\n]+`|\$(?=\S)[^$\n]+?(?<=\S)\$(?!\d)|\\\([^\n]{1,500}?\\\))", text)
    shown = (
        _mathematics(part[1:-1] if part[0] == "$" else part[2:-2], {"display_mode": False})
        if n % 2 and part[0] != "`"
        else rendering.environment().filters["with_code"](part)
        for n, part in enumerate(parts)
    )
    return Markup(_CLEANER.clean("".join(shown)))


def _mathematics(latex: str, options: Mapping[str, Any] | None = None) -> str:
    depth = deepest = 0
    for bracket in re.findall(r"[{}]|\\(?:left|right|begin|end)\b", latex):
        depth += 1 if bracket in ("{", r"\left", r"\begin") else -1
        deepest = max(deepest, depth)
    is_deep = deepest > MAX_NESTING or re.search(
        rf"((\\[a-zA-Z]+|[\^_\[])\s*){{{MAX_NESTING}}}", latex
    )
    if len(latex) <= MAX_FORMULA and not is_deep:
        is_displayed = options is None or options["display_mode"]
        for spelling in _spellings(latex):
            with suppress(LatexError):
                return _LATEX.convert_with_local_state(spelling, displaystyle=is_displayed)
    return f"<code>{html.escape(latex)}</code>"


def _spellings(latex: str) -> Iterator[str]:
    yield latex
    if "{eqnarray" in latex:
        latex = re.sub(r"&([^&]*)&", r"&\1", latex)
    for pattern, replacement in _RESPELLINGS:
        latex = re.sub(pattern, replacement, latex)
    yield latex


def _picture(uri: str, alt: str, width: str = "") -> str:
    size = f' width="{width}"' if width else ""
    return f'<img alt="{html.escape(alt or "A picture")}" src="{html.escape(uri)}"{size}>'


def _attached(source: str, environment: dict[str, Any]) -> str:
    name = unquote(source).removeprefix("./")
    environment["unused"].pop(name, None)
    return source if source.startswith("data:image/") else environment["attachments"].get(name, "")


def _image(renderer: Any, tokens: Sequence[Any], index: int, _: Any, environment: Any) -> str:
    source, alt = tokens[index].attrs["src"], tokens[index].content
    if uri := _attached(source, environment):
        return _picture(uri, alt)
    return html.escape(f"[A picture that is not in the upload: {source[:200]}]")


def _raw_html(renderer: Any, tokens: Sequence[Any], index: int, _: Any, environment: Any) -> str:
    """A tag that we do not show stays as text, so that nothing of an answer is lost."""

    def shown(tag: re.Match[str]) -> str:
        name = (tag[1] or "").lower()
        source = re.search(r"""\bsrc=["']?([^"'>\s]+)""", tag[0])
        if name == "img" and source and (uri := _attached(source[1], environment)):
            width = re.search(r"""\bwidth=["']?(\d+)""", tag[0])
            return _picture(uri, "", width[1] if width else "")
        return tag[0] if name in _HTML else html.escape(tag[0])

    return re.sub(r"</?(\w+)[^<>]*>|<", shown, tokens[index].content)


def _link_end(renderer: Any, tokens: Sequence[Any], index: int, *_: Any) -> str:
    """A link leads nowhere, and says where it would have."""
    start = next(token for token in reversed(tokens[:index]) if token.type == "link_open")
    address = start.attrs["href"]
    return "</u>" + ("" if start.markup == "autolink" else html.escape(f" ({address[:200]})"))


@functools.cache
def _markdown() -> MarkdownIt:
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_mathematics)
    markdown.use(amsmath_plugin, renderer=_mathematics)
    markdown.inline.ruler.before("escape", "latex", _delimited)
    rules = {
        "image": _image,
        "html_inline": _raw_html,
        "html_block": _raw_html,
        "link_open": lambda *_: "<u>",
        "link_close": _link_end,
        # An answer's headings are not the page's.
        "heading_open": lambda *_: "<p><strong>",
        "heading_close": lambda *_: "</strong></p>",
    }
    for name, rule in rules.items():
        markdown.add_render_rule(name, rule)
    return markdown
