"""Which sensors a home needs, and where, after Cook and Holder (2011). See docs/sensor-selection.md."""

from adl.selection.information import rank
from adl.selection.placement import ValueTree, advise, learn_tree
from adl.selection.search import Selection, select

__all__ = ["Selection", "ValueTree", "advise", "learn_tree", "rank", "select"]
