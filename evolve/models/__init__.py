"""Language models: endpoints and the embedded one, and what each can take."""

from evolve.models.connect import connect
from evolve.models.model import ContextExceeded, Model, Reply, Request

__all__ = ["ContextExceeded", "Model", "Reply", "Request", "connect"]
