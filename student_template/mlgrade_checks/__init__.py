"""The public checks. Students receive this package as `mlgrade_checks`.

The grader calls and judges with these same modules, so both reach the same verdict. They need
only NumPy.
"""
