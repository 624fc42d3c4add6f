"""A synthetic class for the small assignment, in which some have copied."""

from graded import HOSTILE
from support import notebook

WAYS = {
    "centre": [
        "return x - np.mean(x)",
        "return x - x.mean()",
        "mean = sum(x) / len(x)\n    return x - mean",
        "return np.array([v - np.mean(x) for v in x])",
    ],
    "energy": [
        "return np.sum(centre(x) ** 2)",
        "c = centre(x)\n    return c @ c",
        "total = 0\n    for v in centre(x):\n        total += v * v\n    return total",
    ],
    "twice": ["return function(function(x))", "once = function(x)\n    return function(once)"],
    "grow": ["return x * rate**2", "return twice(lambda v: v * rate, x)", "return x * rate * rate"],
}
HEADS = {"centre": "x", "energy": "x", "twice": "function, x", "grow": "x, rate"}
REASONS = [
    "Then the intercept is just the mean.",
    "It makes gradient descent converge faster.",
    "Slopes and intercept no longer depend on each other.",
    "I think big offsets cost precision.",
    "So features are comparable.",
    "The columns become orthogonal to the constant one.",
    "A penalty should not shrink the level of y.",
    "Principal components assume it.",
]
ORIGINAL = [
    """def running_mean(values):
    # update it one at a time so nothing overflows
    mean = 0.0
    seen = 0
    for value in values:
        seen += 1
        mean += (value - mean) / seen
    return mean

def centre(x):
    shifted = np.empty(len(x))
    middle = running_mean(x)
    for k in range(len(x)):
        shifted[k] = x[k] - middle
    return shifted""",
    """def energy(x):
    squares = sorted(abs(d) ** 2 for d in centre(x))
    total = 0.0
    while len(squares) > 1:
        total += squares.pop(0)
    return total""",
    """def twice(function, x):
    left = 2
    while left > 0:
        x = function(x)
        left -= 1
    return x""",
    """def grow(x, rate):
    history = [x]
    for _ in (1, 2):
        history.append(history[-1] * rate)
    return history[-1]""",
]
# Renamed, reordered, reformatted, and with dead code. Its `energy` has the same mistake.
DISGUISED = [
    """def grow(x, rate):
  unused = 17
  steps=[ x ]
  for n in (1,
            2):
    steps.append(steps[-1]*rate)
  return steps[-1]""",
    """def twice(function, x):
  remaining = 2
  if False: print("debug")
  while 0 < remaining:
    remaining = remaining - 1
    x = function(x)
  return x""",
    """def energy(x):
  acc = 0.0
  sq = sorted(abs(e)**2 for e in centre(x))
  spare = [1, 2, 3]
  while len(sq) > 1: acc += sq.pop(0)
  return acc""",
    """def centre(x):
  m = average(x)
  out = np.empty(len(x))
  for i in range(len(x)):
    out[i] = x[i]-m
  return out

def average(data):
  n = 0
  mu = 0.0
  for d in data:
    n += 1
    mu += (d-mu)/n
  return mu""",
]
ESSAY = (
    "Without it the bowl of the loss is a long thin valley, tilted against the axes, and each step "
    "bounces between its walls. Taking the mean away turns the valley square to the axes again."
)


def honest(student):
    """Each is one of a few natural answers."""
    return [
        f"def {name}({HEADS[name]}):\n    {ways[(student + n * (student // 3)) % len(ways)]}"
        for n, (name, ways) in enumerate(WAYS.items())
    ]


def upload(code, why=""):
    return notebook(["import numpy as np", *code], [f"**Your answer (why):** {why}"])


UPLOADS = {f"honest{n}.ipynb": upload(honest(n), why) for n, why in enumerate(REASONS)} | {
    "=author.ipynb": upload(ORIGINAL, "No reason."),
    "copier.ipynb": upload(DISGUISED, "Habit."),
    "essayist.ipynb": upload(honest(8), f"{ESSAY} {HOSTILE}"),
    "echo.ipynb": upload(honest(9), f"In my view: {ESSAY.lower()} {HOSTILE}"),
}
