"""Telling a limit that its author has left alone from one that they have chosen."""


class Usual(int):
    """The least that a limit is. It rises with what the solution takes."""
