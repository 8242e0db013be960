# EVOLVE-BLOCK-START
def launch():
    angle = 1.2  # tune: 0..1.57
    speed = 8.0  # tune: 1..30
    return angle, speed
# EVOLVE-BLOCK-END
