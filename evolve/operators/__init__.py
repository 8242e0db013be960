"""Ways to make a child: by asking a model, or by local search."""
