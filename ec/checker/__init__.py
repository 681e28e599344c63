"""Finding the mistakes in a knowledge file, all at once. docs/checking.md lists them."""

from ec.checker.findings import Finding
from ec.checker.review import check, checked, examine, read_problem

__all__ = ["Finding", "check", "checked", "examine", "read_problem"]
