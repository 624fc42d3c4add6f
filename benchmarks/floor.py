"""The least that grading could cost: the same calls in a fork, with no pipe, judge or confinement.

Reads a JSON list of the answers' source and the calls, and prints the seconds for one submission.
"""

import gc
import json
import os
import sys
import time

import numpy as np
import numpy.random

ROUNDS = 100

source, calls = json.load(sys.stdin)
prepared = [(name, eval(arguments, {"np": np})) for name, arguments in calls]
gc.freeze()
start = time.perf_counter()
for _ in range(ROUNDS):
    if (pid := os.fork()) == 0:
        namespace = {"np": np}
        exec(source, namespace)
        for name, arguments in prepared:
            namespace[name](*arguments)
        os._exit(0)
    assert os.waitpid(pid, 0)[1] == 0
print((time.perf_counter() - start) / ROUNDS)
