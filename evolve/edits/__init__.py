"""From a model's reply to a child program, in pure functions."""

from evolve.edits.child import Reader, interface
from evolve.edits.fingerprint import fingerprint
from evolve.edits.text import Rejection

__all__ = ["Reader", "Rejection", "fingerprint", "interface"]
