"""Why a query has its probability: the rules, the readings, and the answer without each of them."""

from ec.explanation.question import explain
from ec.explanation.reasons import Reason
from ec.explanation.report import Explanation

__all__ = ["Explanation", "Reason", "explain"]
