"""The database: the only state, and the only place with SQL."""

from evolve.store.database import Store
from evolve.store.history import Event, History
from evolve.store.journal import Journal
from evolve.store.run import StoredRun, Totals

__all__ = ["Event", "History", "Journal", "Store", "StoredRun", "Totals"]
