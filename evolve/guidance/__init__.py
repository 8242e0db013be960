"""What a run learns, or is told, about how to ask for children."""

from evolve.guidance.contract import Advice, Attempt, Guidance, Notes, Question

__all__ = ["Advice", "Attempt", "Guidance", "Notes", "Question"]
