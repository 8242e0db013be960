import numpy as np


# EVOLVE-BLOCK-START
def pack(n):
    side = int(np.ceil(np.sqrt(n)))
    circles = []
    for i in range(n):
        x = (i % side + 0.5) / side
        y = (i // side + 0.5) / side
        circles.append((x, y, 0.5 / side))
    return circles
# EVOLVE-BLOCK-END
