"""From a Python file, an Otter master or an nbgrader folder to a compiled assignment."""
