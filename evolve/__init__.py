"""Improve a program against an evaluator, with a language model and local search."""
