"""Runs the evaluators of OpenEvolve and ShinkaEvolve, and stands in for what they import.

This package travels to the judge with such a task. Those evaluators load the candidate themselves,
so it runs in the judge's process and can reach the score.
"""
