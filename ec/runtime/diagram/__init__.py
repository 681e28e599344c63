"""The decision diagram of an uncertain part: its arrays, how they grow, and how probability moves through them."""

from ec.runtime.diagram.arrays import Block
from ec.runtime.diagram.memory import GrowingDiagram, TooLarge, Widened

__all__ = ["Block", "GrowingDiagram", "TooLarge", "Widened"]
