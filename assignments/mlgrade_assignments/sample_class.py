"""A synthetic class for `mlgrade demo`. No real student wrote any of it."""

import io
import json
import zipfile
from collections.abc import Callable
from textwrap import dedent, indent

ASSIGNMENT = "polynomial_regression"

Answers = dict[str, str]


def _body(code: str) -> str:
    """Indented, so that it goes under the stub's docstring."""
    return indent(_cell(code), "    ")


def _cell(code: str) -> str:
    return dedent(code).strip()


def _bodies(**code: str) -> Answers:
    return {id: _body(text) for id, text in code.items()}


# Three right ways to do the whole assignment.

VECTORISED = _bodies(
    design_matrix="return np.vander(x, degree + 1)",
    least_squares="return np.linalg.lstsq(X, y, rcond=None)[0]",
    fit_polynomial="return least_squares(design_matrix(x, degree), y)",
    predict_polynomial="return np.polyval(w, x)",
    mean_squared_error="return np.mean((y_true - y_pred) ** 2)",
    loocv_errors="""
        errors = []
        for i in range(len(x)):
            keep = np.arange(len(x)) != i
            w = fit_polynomial(x[keep], y[keep], degree)
            squares = (predict_polynomial(w, x) - y) ** 2
            errors.append([squares[keep].mean(), squares[i]])
        return tuple(np.mean(errors, axis=0))
    """,
    select_degree="return degrees[np.argmin([loocv_errors(x, y, d)[1] for d in degrees])]",
    split_indices="""
        order = rng.permutation(n)
        n_train = n - n_validation - n_test
        return order[:n_train], order[n_train : n - n_test], order[n - n_test :]
    """,
)

TEXTBOOK = _bodies(
    design_matrix="return np.column_stack([x**k for k in range(degree, -1, -1)])",
    least_squares="return np.linalg.inv(X.T @ X) @ X.T @ y",
    fit_polynomial="""
        X = design_matrix(x, degree)
        w = least_squares(X, y)
        return w
    """,
    predict_polynomial="return design_matrix(x, len(w) - 1) @ w",
    mean_squared_error="""
        residuals = y_true - y_pred
        return residuals @ residuals / len(residuals)
    """,
    loocv_errors="""
        m = len(x)
        train = valid = 0
        for i in range(m):
            x_fit, y_fit = np.delete(x, i), np.delete(y, i)
            w = fit_polynomial(x_fit, y_fit, degree)
            train += mean_squared_error(y_fit, predict_polynomial(w, x_fit))
            valid += mean_squared_error(y[i : i + 1], predict_polynomial(w, x[i : i + 1]))
        return train / m, valid / m
    """,
    select_degree="""
        errors = {d: loocv_errors(x, y, d)[1] for d in degrees}
        return min(errors, key=errors.get)
    """,
    split_indices="""
        held_out = rng.choice(n, n_validation + n_test, replace=False)
        train = np.setdiff1d(np.arange(n), held_out)
        return train, held_out[:n_validation], held_out[n_validation:]
    """,
)

LOOPS = _bodies(
    design_matrix="""
        X = np.zeros((len(x), degree + 1))
        for i in range(len(x)):
            for j in range(degree + 1):
                X[i, j] = x[i] ** (degree - j)
        return X
    """,
    least_squares="return np.linalg.solve(np.dot(X.T, X), np.dot(X.T, y))",
    fit_polynomial="return least_squares(design_matrix(x, degree), y)",
    predict_polynomial="""
        values = []
        for point in x:
            values.append(sum(w[j] * point ** (len(w) - 1 - j) for j in range(len(w))))
        return values
    """,
    mean_squared_error="""
        total = 0
        for target, prediction in zip(y_true, y_pred):
            total += (target - prediction) ** 2
        return total / len(y_true)
    """,
    loocv_errors="""
        train, valid = [], []
        for i in range(len(x)):
            others = [j for j in range(len(x)) if j != i]
            w = fit_polynomial(x[others], y[others], degree)
            train.append(mean_squared_error(y[others], predict_polynomial(w, x[others])))
            valid.append((predict_polynomial(w, x)[i] - y[i]) ** 2)
        return sum(train) / len(train), sum(valid) / len(valid)
    """,
    select_degree="""
        best, lowest = None, float("inf")
        for degree in degrees:
            training, validation = loocv_errors(x, y, degree)
            print("degree", degree, "error", validation)
            if validation < lowest:
                best, lowest = degree, validation
        return best
    """,
    split_indices="""
        pool = list(range(n))
        rng.shuffle(pool)
        test = [pool.pop() for _ in range(n_test)]
        validation = [pool.pop() for _ in range(n_validation)]
        return pool, validation, test
    """,
)


def _slip(style: Answers, id: str, right: str, wrong: str) -> Answers:
    """One of a style's answers, with a piece of it replaced."""
    return {id: style[id].replace(right, wrong)}


# Mistakes that the assignment has a hint for.

ASCENDING = _slip(TEXTBOOK, "design_matrix", "degree, -1, -1", "degree + 1")
ASCENDING_LOOP = _slip(LOOPS, "design_matrix", "(degree - j)", "j")
NO_CONSTANT = _slip(TEXTBOOK, "design_matrix", "-1, -1", "0, -1")
NO_INVERSE = _slip(TEXTBOOK, "least_squares", "np.linalg.inv(X.T @ X)", "(X.T @ X) ** -1")
CONSTANT_FIRST = _slip(LOOPS, "predict_polynomial", "(len(w) - 1 - j)", "j")
SUMMED = _slip(VECTORISED, "mean_squared_error", "np.mean", "np.sum")
NEVER_LEFT_OUT = _slip(VECTORISED, "loocv_errors", "x[keep], y[keep]", "x, y")
NEVER_DELETED = _slip(TEXTBOOK, "loocv_errors", "np.delete(x, i), np.delete(y, i)", "x, y")
POSITION = _bodies(select_degree="return np.argmin([loocv_errors(x, y, d)[1] for d in degrees])")
BY_TRAINING_ERROR = _slip(TEXTBOOK, "select_degree", "[1]", "[0]")
UNSHUFFLED = _slip(VECTORISED, "split_indices", "rng.permutation(n)", "np.arange(n)")
GLOBAL_GENERATOR = _slip(VECTORISED, "split_indices", "rng.", "np.random.")
PRINTS = _slip(
    LOOPS, "mean_squared_error", "return total / len(y_true)", "print(total / len(y_true))"
)

# One that it has none for, which the class report finds because their outputs agree.

MEDIAN = _slip(VECTORISED, "loocv_errors", "np.mean(errors", "np.median(errors")
MEDIAN_LOOP = _slip(
    LOOPS,
    "loocv_errors",
    "sum(train) / len(train), sum(valid) / len(valid)",
    "np.median(train), np.median(valid)",
)

# Accidents and short cuts.

POLYFIT = _bodies(fit_polynomial="return np.polyfit(x, y, degree)")
SYNTAX_ERROR = _slip(LOOPS, "predict_polynomial", "for point in x:", "for point in x")
MISSPELT = {
    "select_degree": _cell("""
        def select_degre(x, y, degrees):
            return min(degrees, key=lambda d: loocv_errors(x, y, d)[1])
    """)
}
ENDLESS = _bodies(
    split_indices="""
        order = []
        while len(order) <= n:
            index = rng.integers(n)
            if index not in order:
                order.append(index)
        held_out = n_validation + n_test
        return order[held_out:], order[:n_validation], order[n_validation:held_out]
    """
)
MAGICS = {
    "design_matrix": _cell("""
        %matplotlib inline
        !pip install seaborn
        import seaborn as sns

        def design_matrix(x, degree):
            return x[:, None] ** np.arange(degree, -1, -1)

        %timeit design_matrix(np.linspace(0, 1, 100), 9)
    """),
    "mean_squared_error": _body("return math.fsum((y_true - y_pred) ** 2) / len(y_true)"),
}
WITH_A_HELPER = {
    "least_squares": _cell("""
        from numpy import linalg as la

        def back_substitute(R, b):
            w = np.zeros(len(b))
            for i in reversed(range(len(b))):
                w[i] = (b[i] - R[i] @ w) / R[i, i]
            return w

        def least_squares(X, y):
            Q, R = la.qr(X)
            return back_substitute(R, Q.T @ y)
    """)
}
PSEUDO_INVERSE = _bodies(least_squares="return np.linalg.pinv(X) @ y")


def _first(count: int, answers: Answers) -> Answers:
    return dict(list(answers.items())[:count])


CLASS = [
    VECTORISED,
    TEXTBOOK | ASCENDING,
    LOOPS,
    VECTORISED | POSITION | UNSHUFFLED,
    TEXTBOOK | NEVER_DELETED | BY_TRAINING_ERROR,
    VECTORISED | POLYFIT,
    TEXTBOOK | WITH_A_HELPER,
    LOOPS | ASCENDING_LOOP | CONSTANT_FIRST,
    VECTORISED | MEDIAN,
    LOOPS | SYNTAX_ERROR,
    TEXTBOOK | POSITION,
    _first(5, TEXTBOOK) | NO_INVERSE,
    VECTORISED | PSEUDO_INVERSE,
    TEXTBOOK | MISSPELT,
    LOOPS | MEDIAN_LOOP | GLOBAL_GENERATOR,
    LOOPS | ENDLESS,
    VECTORISED | SUMMED | NEVER_LEFT_OUT | POSITION,
    VECTORISED | MAGICS,
    TEXTBOOK,
    TEXTBOOK | ASCENDING | NEVER_DELETED | UNSHUFFLED,
    _first(6, LOOPS) | PRINTS,
    VECTORISED | MEDIAN | POSITION,
    TEXTBOOK | NO_CONSTANT | GLOBAL_GENERATOR,
    LOOPS | PSEUDO_INVERSE,
    TEXTBOOK | ASCENDING | BY_TRAINING_ERROR,
]

# From thorough to mistaken. The lists' lengths differ, so that students pair them differently.
DEGREE_NINE = [
    "A fold has nine points and degree 8 has nine coefficients, so the curve goes through them "
    "all. Degree 9 has one unknown too many: XᵀX is singular and infinitely many curves fit "
    "exactly. They differ at the held-out point, and each solver picks a different one.",
    "The model overfits, so the training error is zero and the validation error is huge.",
    "Nine equations in nine unknowns can be solved exactly. With ten unknowns the matrix has no "
    "inverse, which is why `inv` can fail.",
    "Degree 8 interpolates each fold. At degree 9 you can add any multiple of the polynomial that "
    "is zero at all nine points without changing the training error, but it does change the tenth "
    "prediction. `lstsq` takes the smallest weights; `solve` takes whatever rounding gives it.",
    "x⁹ is too small for a float, so different computers round it differently.",
    "There are as many coefficients as training points at degree 8. I am not sure about degree 9.",
    "With ten coefficients and nine points the solution is not unique, so programs disagree.",
]
THREE_SETS = [
    "A higher degree can always copy a lower one, so training error only falls. The winner's "
    "validation error is the smallest of several noisy numbers, so it is optimistic. The test set "
    "took no part in either choice, so it gives a fair estimate.",
    "Training error would always pick the highest degree. The test set checks the final model.",
    "We used the validation set to choose the degree, so in a sense we trained on it. Only data "
    "that we have never looked at can tell us the real error.",
    "Three sets give more data than two, which makes the result more accurate.",
    "Training error rewards memorising the noise. The best validation score was partly luck, "
    "which will not be repeated on a fresh test set.",
]


def _with_prose(position: int, answers: Answers) -> Answers:
    prose = {
        "degree_nine": DEGREE_NINE[position % len(DEGREE_NINE)],
        "three_sets": THREE_SETS[position % len(THREE_SETS)],
    }
    # Those who ran out of time for the code wrote nothing either.
    return answers | prose if len(answers) == len(VECTORISED) else answers


def _script(notebook: bytes) -> bytes:
    """The notebook's functions, pasted into a file."""
    cells = json.loads(notebook)["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    functions = [text for text in code if text.startswith("def ") and "show(" not in text]
    return ("\n\n\n".join(["import numpy as np", *functions]) + "\n").encode()


def _zipped(name: str, content: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content)  # a bare ZipInfo has a fixed date
    return buffer.getvalue()


BLANK_PDF = b"""%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Kids [3 0 R] /Count 1>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 595 842]>> endobj
trailer <</Root 1 0 R>>
%%EOF
"""


def uploads(notebook: Callable[[Answers], bytes]) -> dict[str, bytes]:
    """Each upload's name and content. `notebook` types answers into the student's notebook."""
    files = [(".ipynb", notebook(_with_prose(*student))) for student in enumerate(CLASS)]
    finished = notebook(_with_prose(len(CLASS), TEXTBOOK | PSEUDO_INVERSE))
    files += [
        (".py", _script(notebook(LOOPS | POSITION))),
        (".zip", _zipped("homework/upload.zip", _zipped(f"{ASSIGNMENT}.ipynb", finished))),
        (".ipynb", finished[: len(finished) * 2 // 3]),
        (".pdf", BLANK_PDF),
        (".ipynb", notebook({})),
    ]
    return {f"sample_{n:02}{suffix}": content for n, (suffix, content) in enumerate(files, 1)}
