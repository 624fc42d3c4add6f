"""The answers that every tool grades: correct, vectorised, and different for each student."""

ANSWERS = {
    "design_matrix": """
    powers_N = np.arange(degree, -1, -1)
    return x[:, None] ** powers_N""",
    "least_squares": """
    gram_N = X.T @ X
    return np.linalg.solve(gram_N, X.T @ y)""",
    "fit_polynomial": """
    matrix_N = design_matrix(x, degree)
    return least_squares(matrix_N, y)""",
    "predict_polynomial": """
    matrix_N = design_matrix(x, len(w) - 1)
    return matrix_N @ w""",
    "mean_squared_error": """
    residuals_N = y_true - y_pred
    return np.mean(residuals_N**2)""",
    "loocv_errors": """
    training_N, validation = [], []
    for i in range(len(x)):
        kept = np.arange(len(x)) != i
        w = fit_polynomial(x[kept], y[kept], degree)
        training_N.append(mean_squared_error(y[kept], predict_polynomial(w, x[kept])))
        validation.append(mean_squared_error(y[~kept], predict_polynomial(w, x[~kept])))
    return np.mean(training_N), np.mean(validation)""",
    "select_degree": """
    errors_N = [loocv_errors(x, y, degree)[1] for degree in degrees]
    return degrees[int(np.argmin(errors_N))]""",
    "split_indices": """
    order_N = rng.permutation(n)
    held_out = n_validation + n_test
    return order_N[held_out:], order_N[:n_validation], order_N[n_validation:held_out]""",
}


def bodies(student: int) -> dict[str, str]:
    return {id: body.lstrip("\n").replace("_N", f"_{student}") for id, body in ANSWERS.items()}


def functions(exam, student: int) -> dict[str, str]:
    own = bodies(student)
    return {
        q.id: f"def {q.id}({', '.join(q.checks[0].probe.parameters)}):\n{own[q.id]}"
        for q in exam.questions
    }
