"""What was drawn counts, and how it was drawn does not."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from mlgrade_checks.checks.drawing import drawn_by, picture_of
from mlgrade_checks.values.compare_plots import same_drawing
from mlgrade_checks.values.plain import decode, encode

plt.switch_backend("Agg")
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

NAMES = {
    "plt": plt, "np": np, "pd": pd, "Figure": Figure, "show": plt.show,
    "x": np.array([0.1, 1.0, 100.0]), "a": np.array([0.3, 0.1, 0.2]), "b": np.array([5.0, 7.0, 6.0]),
    "kinds": ["oak", "elm", "ash"], "months": pd.date_range("2024-01-01", periods=3, freq="MS"),
}  # fmt: skip
TWO = "plt.plot(x, a, label='train'); plt.plot(x, b, label='valid'); plt.legend()"
LABELLED = "plt.semilogx(x, a); plt.xlabel('x')"
BARS = "plt.bar(kinds, b)"
STACKED = "plt.bar(kinds, a); plt.bar(kinds, b, bottom=a)"
FITTED = "plt.scatter(x, a); plt.plot(x, b, label='fit'); plt.legend()"
CLASSES = "plt.scatter(x[:2], a[:2]); plt.scatter(x[2:], a[2:])"


def verdict(code, reference):
    result, expected = (
        decode(encode(drawn_by(lambda text=text: exec(text, dict(NAMES)))))
        for text in (code, reference)
    )
    return same_drawing(result, expected)


@pytest.mark.parametrize(
    ("reference", "code"),
    [
        (TWO, f"{TWO}; plt.show()"),
        (TWO, f"{TWO}; show(); plt.plot(a)"),
        (TWO, f"{TWO}; plt.close('all')"),
        (TWO, f"{TWO}; plt.clf()"),
        (TWO, "plt.plot(x, b, 'r--', x, a, 'r:'); plt.legend(['Validation', 'Training'])"),
        (TWO, "ax = Figure().subplots(); ax.step(x, a); ax.plot(x, b); ax.legend(['train', 'valid'])"),
        (TWO, "pd.DataFrame({'valid': b, 'train': a}, x).plot(logy=True)"),
        (TWO, "pd.DataFrame({'train': a, 'valid': b}, x).plot(secondary_y='valid')"),
        (TWO, "plt.errorbar(x, a, 0.1, label='train', capsize=2); plt.scatter(x, b, label='valid'); plt.legend()"),
        (TWO, "plt.plot(x, a, label='train'); plt.twinx().plot(x, b, label='valid'); plt.figlegend()"),
        (LABELLED, "plt.plot(x[::-1], a[::-1]); plt.xscale('log'); plt.gcf().supxlabel('λ')"),
        (LABELLED, "for i in (0, 1): plt.loglog(x[i:i + 2], a[i:i + 2], 'b'); plt.xlabel('x')"),
        (BARS, "pd.Series(b, kinds).plot.bar()"),
        (BARS, "plt.bar(kinds[::-1], b[::-1])"),
        ("plt.scatter(kinds, b)", "plt.scatter(kinds[::-1], b[::-1])"),
        (FITTED, FITTED.replace("x, b", "x, b, 'r'")),
        (STACKED, "pd.DataFrame({'a': a, 'b': b}, kinds).plot.bar(stacked=True)"),
        (BARS, "plt.barh(range(3), b, tick_label=kinds)"),
        ("plt.bar(x, b)", "pd.Series(b, x).plot.bar()"),
        ("plt.hist(b, 2)", "plt.stairs(*np.histogram(b, 2))"),
        ("plt.hist(b, 2)", "pd.Series(b).hist(bins=2, rwidth=0.8)"),
        (CLASSES, "plt.scatter(x, a, c=[0, 0, 1])"),
        ("plt.scatter(x, a)", "for point in zip(x, a): plt.plot(*point, 'o')"),
        ("plt.plot(months, a)", "pd.Series(a, months).plot()"),
        ("plt.imshow([a, b])", "plt.pcolormesh([a, b]); plt.colorbar()"),
        ("plt.subplot(121).plot(a); plt.subplot(122).plot(b)", "plt.plot(b); plt.show(); plt.plot(a)"),
    ],
)  # fmt: skip
def test_any_route_passes(reference, code):
    assert verdict(code, reference) is None


@pytest.mark.parametrize(
    ("reference", "code", "said"),
    [
        (TWO, "plt.xlabel('x')", "Nothing was drawn"),
        (TWO, TWO.replace("x, b", "x, a"), "The series 'valid' is not drawn"),
        (TWO, TWO.replace("x, b", "x[:2], b[:2]"), "The series 'valid' is not drawn"),
        (TWO, TWO.replace("x, a", "a, x"), "has x and y swapped"),
        (TWO, TWO.replace("x, a", "a"), "is drawn against 0, 1, 2"),
        (TWO, TWO.replace("; plt.legend()", ""), "has no entry in a legend"),
        (TWO, TWO.replace("legend()", "legend(['valid', 'train'])"), "entry for the series 'train' is 'valid'"),
        (LABELLED, "plt.plot(np.log10(x), a)", "against the logarithm of x"),
        (LABELLED, "plt.semilogy(x, a); plt.xlabel('x')", "scale should be 'log', not 'linear'"),
        (LABELLED, "plt.semilogx(x, a); plt.show(); plt.xlabel('x')", "The x axis has no label"),
        (BARS, "plt.bar(kinds[::-1], b)", "is not drawn: bars at ['oak', 'elm', 'ash']"),
        (BARS, "plt.plot(kinds, b)", "is not drawn"),
        ("plt.plot(kinds, b)", "plt.plot(kinds[::-1], b)", "is not drawn"),
        (STACKED, STACKED.replace(", bottom=a", ""), "is not drawn"),
        ("plt.plot(months, a)", "plt.plot(months + pd.Timedelta(hours=3), a)", "is not drawn"),
        ("plt.subplot(121).plot(a); plt.subplot(122).plot(b)", "plt.plot(a); plt.plot(b)", "axes of its own"),
        (CLASSES, "plt.scatter(x, a, c=[0, 1, 1])", "is not drawn"),
        ("plt.imshow([a, b])", "plt.imshow([b, a])", "The image of shape (2, 3)"),
        ("plt.plot(a); plt.title('a')", "plt.plot(a)", "There is no title"),
    ],
)  # fmt: skip
def test_a_difference_is_named(reference, code, said):
    assert said in verdict(code, reference)


@pytest.mark.parametrize(
    "forged", [5, "text", [1], [{"series": [{}]}], [{"series": [], "images": 3}]]
)
def test_a_forged_summary_only_fails(forged):
    assert same_drawing(forged, drawn_by(lambda: plt.imshow([[1]])))


def test_figures_from_before_are_left_alone():
    before = plt.subplots()[1]
    [picture] = picture_of(lambda: (plt.plot([1, 2]), plt.show()))
    assert picture.startswith(b"\x89PNG")
    assert (plt.gca(), len(before.lines)) == (before, 0)
    plt.close()
