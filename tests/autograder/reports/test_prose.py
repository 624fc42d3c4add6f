import sys

import pytest

from mlgrade.reports.prose import prose, with_mathematics
from support import run


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a $x_1 * y_1 * z$ b", "<msub><mi>x</mi>"),
        ("so $$\\sum_i x_i$$ here", "<math"),
        ("\\begin{align}a &= b \\\\ c &= d\\end{align}", "<mtable"),
        (r"so \(x_1 * y_1 * z\) here", "so <span><math><msub><mi>x</mi>"),
        (r"so \\(x_1\\) here", "so <span><math><msub><mi>x</mi>"),
        ("so\n\\[\na\n- b\n\\]\nhere", '<math display="block"><mi>a</mi><mo>−</mo><mi>b</mi>'),
        ("so \\begin{align}\na &= b \\\\[2pt]\n+ c &= d\n\\end{align} here", "<mtable"),
        (r"$$a = b \tag{1.2}$$", "<mtext>(1.2)</mtext>"),
        (r"\begin{equation}\begin{split}a &= b\end{split}\end{equation}", "<mtable"),
        (r"\begin{eqnarray}a &=& b\end{eqnarray}", "<mtable"),
        (
            "`\\(x\\)` and\n```\n\\[\nx\n\\]\n```",
            "<code>\\(x\\)</code> and</p>\n<pre><code>\\[\nx\n\\]",
        ),
        ("$\\nosuchcommand{<b>}$", "<code>\\nosuchcommand{&lt;b&gt;}</code>"),
        ("| a |\n|--:|\n| 1 |", '<td style="text-align:right">1</td>'),
        ("x<sup>2</sup> if x<y and y>z", "x<sup>2</sup> if x&lt;y and y&gt;z"),
        ("[the notes](https://example.invalid/a)", "<u>the notes</u> (https://example.invalid/a)"),
        ("![](plot.png)", "[A picture that is not in the upload: plot.png]"),
    ],
)
def test_what_a_notebook_shows_is_shown_and_nothing_is_lost(text, shown):
    assert shown in prose(text)


def test_a_comment_is_text_but_for_its_mathematics():
    shown = with_mathematics("<b>Costs $5 or $6</b>, as $x^2$ does")
    assert shown.startswith("&lt;b&gt;Costs $5 or $6&lt;/b&gt;, as <math>")
    assert with_mathematics(r"`$a$` is \(x\)").startswith("<code>$a$</code> is <math>")


def test_delimiters_that_are_never_closed_stay_as_text():
    for unit, shown in (("`", "`"), (r"\(", "("), (r"\\[", "["), (r"\begin{a}", "begin")):
        assert prose(f"a {unit * (10_000 // len(unit))}").count(shown) == 10_000 // len(unit)


def test_no_formula_is_deep_enough_to_crash_a_thread():
    program = r"""
import threading
from mlgrade.reports.prose import prose
def render():
    for unit in ("{", r"\sqrt", r"\frac1", r"\left(", "x^", r"\hat ", r"\sqrt[", r"\overset1", r"\text{", r"\mathbf", r"\color{red}", r"\not", "{x}^"):
        for count in (30, 39, 300, 2900 // len(unit), 5000):
            for end in ("x", "x" + "}" * count):
                prose(f"${unit * count} {end}$")
    print("done")
threading.Thread(target=render).start()
"""
    assert run(sys.executable, "-c", program).stdout == "done\n"
