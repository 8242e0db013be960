# EVOLVE-BLOCK-START
def push(position, velocity, angle, spin):
    return 0.0 * position + 0.0 * velocity + 0.0 * angle + 0.0 * spin
# EVOLVE-BLOCK-END
