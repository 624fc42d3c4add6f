"""The course as an LTI 1.3 tool. `keys`, `services` and `exchange` need the `sign-in` extra."""
