"""evolve, OpenEvolve and ShinkaEvolve side by side."""
