"""The course. Each name is a module or package that sets `assignment`."""

NAMES = (
    "polynomial_regression",
    "gradient_descent",
    "perceptron",
    "likelihood",
    "regularization",
    "logistic_regression",
    "capstone",
)
