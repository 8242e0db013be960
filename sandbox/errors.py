"""A fault that is not the candidate's."""


class BrokenEvaluator(Exception):
    """A fault of the task, whatever the candidate."""
