"""Finding pairs of works that share more than chance explains. Start at `pairs.py`.

Nothing here reads a file or runs a student's code.
"""
