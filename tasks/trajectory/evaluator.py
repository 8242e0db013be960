"""A bouncing ball. Each pattern of bounces is a basin of its own, so there are local optima."""

import math

TARGET = (14, 3)
WALL = 20
GRAVITY, DRAG, BOUNCE = 9.81, 0.01, 0.7
SECONDS, STEPS = 4, 2000


def evaluate(program):
    angle, speed = map(float, program.launch())
    assert 0 <= angle <= math.pi / 2, "the angle must be between 0 and pi / 2"
    assert 0 <= speed <= 30, "the speed must be between 0 and 30"
    *_, (x, y, bounces) = fly(angle, speed)
    return {
        "miss": math.dist((x, y), TARGET),
        "feedback": f"the ball ends at ({x:.2f}, {y:.2f}) after {bounces} bounces",
    }


def draw(program):
    path = [(x, -y) for x, y, _ in fly(*map(float, program.launch()))]
    top = min(-TARGET[1], *(y for _, y in path)) - 1
    points = " ".join(f"{x:.2f},{y:.2f}" for x, y in path[::4])
    return f"""<svg viewBox="-1 {top} {WALL + 2} {1 - top}" fill="none" stroke-width=".1">
        <path d="M0 0H{WALL}V{top}" stroke="gray"/><polyline points="{points}" stroke="#2563d9"/>
        <circle cx="{TARGET[0]}" cy="{-TARGET[1]}" r=".5" stroke="#d9534f"/>
        <circle cx="{path[-1][0]}" cy="{path[-1][1]}" r=".3" fill="#2563d9"/></svg>"""


def fly(angle, speed):
    """The ball's place and its bounces so far, at each step."""
    tick = SECONDS / STEPS
    x, y, bounces = 0.0, 0.0, 0
    across, up = speed * math.cos(angle), speed * math.sin(angle)
    for _ in range(STEPS):
        kept = 1 - DRAG * math.hypot(across, up) * tick
        across, up = across * kept, up * kept - GRAVITY * tick
        x, y = x + across * tick, y + up * tick
        if y < 0:
            y, up, bounces = -BOUNCE * y, -BOUNCE * up, bounces + 1
        if x > WALL:
            x, across, bounces = WALL - BOUNCE * (x - WALL), -BOUNCE * across, bounces + 1
        yield x, y, bounces
