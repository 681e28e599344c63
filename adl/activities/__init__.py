"""Recognising activities of daily living in a sensor log. See docs/activities.md."""

from adl.activities.evaluation import Evaluation, evaluate
from adl.activities.model import Model, load_model
from adl.activities.recognition import as_events, label, learn, recognise

__all__ = ["Evaluation", "Model", "as_events", "evaluate", "label", "learn", "load_model", "recognise"]
