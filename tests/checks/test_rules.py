import numpy as np
import pandas as pd
import pytest

from mlgrade_checks.checks.gradients import is_the_slope
from mlgrade_checks.checks.observing import Unanswered
from mlgrade_checks.checks.predictions import variable_or_file
from mlgrade_checks.checks.rules import chosen, only


@pytest.mark.parametrize(
    ("answer", "options", "meant"),
    [
        (10, [0.1, 10.0], "10.0"),
        ("1E-8", [1e-8, 1e-16], "1e-08"),
        (" true", [True, False], "True"),
        (["a", "b"], ["a", "b"], "['a', 'b']"),
    ],
)
def test_an_option_is_known_however_it_is_written(answer, options, meant):
    assert chosen(answer, options, many=False) == meant


@pytest.mark.parametrize(
    "odd", [pd.Series([0, None], dtype="Int64"), pd.Series(list(np.eye(2))), [0, {}], {0, 2}]
)
def test_odd_labels_get_a_sentence(odd):
    assert "is not one of 0, 1" in only([0, 1], odd, None)


def test_a_gradient_of_another_shape_gets_a_sentence():
    expected = {"gradient": np.ones(2), "finite differences": np.ones(2)}
    assert "has shape (3,)" in is_the_slope(expected | {"gradient": np.ones(3)}, expected, x=1)


class Nobody:
    def __getattr__(self, name):
        raise Unanswered


@pytest.mark.parametrize("labels", [[False, True, True], [0, 1, 1], ["1", "b", "c"]])
@pytest.mark.parametrize("separator", ",;\t")
def test_predictions_are_read_as_pandas_writes_them(labels, separator, tmp_path):
    pd.Series(labels).to_csv(tmp_path / "p.csv", sep=separator)
    is_numeric = not isinstance(labels[0], str)
    assert list(variable_or_file(Nobody(), "p", tmp_path / "p.csv", 3, is_numeric)) == labels
