import numpy as np


# EVOLVE-BLOCK-START
def predict(x):
    return 0.0 + 0.0 * x + 0.0 * x**2 + 0.0 * x**3 + 0.0 * x**4 + 0.0 * x**5
# EVOLVE-BLOCK-END
