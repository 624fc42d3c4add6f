"""What students and the grader both run: probes, comparison, diagnosis and bans.

Students receive a copy of this package, which is why their checks and the grader agree.
"""
