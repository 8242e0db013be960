import numpy as np


# EVOLVE-BLOCK-START
def priority(item, bins):
    return -(bins - item)
# EVOLVE-BLOCK-END
