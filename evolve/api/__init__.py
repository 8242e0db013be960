"""The public Python API, whose names `evolve` itself offers."""
