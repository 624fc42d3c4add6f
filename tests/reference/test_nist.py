"""Least squares against NIST's certified coefficients (doi:10.18434/T43G6C)."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg

import mlgrade_reference as ref

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "nist"

pytestmark = pytest.mark.skipif(
    not FOLDER.is_dir(),
    reason="NIST's files are not redistributed; put them in shared/data/nist beside the checkout",
)

# Correct digits that QR is known to reach, so that the bar does not rest on this machine alone.
RECORDED_QR_DIGITS = {
    "Norris": 12.1,
    "Pontius": 12.2,
    "Longley": 10.9,
    "Wampler1": 9.3,
    "Wampler5": 5.9,
}


def load(name):
    lines = (FOLDER / f"{name}.dat").read_text(encoding="ascii").splitlines()
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)", "\n".join(lines), re.MULTILINE), float)
    table = np.loadtxt(lines[60:])
    y, inputs = table[:, 0], table[:, 1:]
    if name.startswith("NoInt"):
        return inputs, y, certified
    if name == "Longley":
        return np.column_stack([np.ones(len(y)), inputs]), y, certified
    return ref.design_matrix(inputs[:, 0], len(certified) - 1), y, certified[::-1]


def correct_digits(w, certified):
    """In the worst coefficient; NIST certifies 15."""
    return -np.log10(max(np.max(np.abs(w / certified - 1)), 1e-15))


def test_filip_keeps_seven_digits_where_lstsq_keeps_none():
    X, y, certified = load("Filip")
    assert correct_digits(ref.fit_polynomial(X[:, -2], y, 10), certified) >= 7
    assert correct_digits(np.linalg.lstsq(X, y, rcond=None)[0], certified) < 1


@pytest.mark.parametrize(
    "name", [*RECORDED_QR_DIGITS, "NoInt1", "NoInt2", "Wampler2", "Wampler3", "Wampler4"]
)
def test_within_a_digit_of_qr(name):
    X, y, certified = load(name)
    Q, R = scipy.linalg.qr(X, mode="economic")
    qr_digits = correct_digits(scipy.linalg.solve_triangular(R, Q.T @ y), certified)
    bar = max(qr_digits, RECORDED_QR_DIGITS.get(name, 0)) - 1
    assert correct_digits(ref.least_squares(X, y), certified) >= bar
