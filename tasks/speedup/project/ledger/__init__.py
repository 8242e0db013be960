"""Reconciles a bank statement with the books."""

from .report import reconcile

__all__ = ["reconcile"]
