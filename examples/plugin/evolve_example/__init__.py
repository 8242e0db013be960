from evolve.guidance import Advice, Guidance
from evolve.population import Selection, Selector
from evolve.program import Objectives


class HillClimb(Selector):
    """Keeps one program: the best."""

    def __init__(self, config):
        self.rank = Objectives(config.objectives).rank
        self.kept = []

    def add(self, program):
        self.kept = [max([*self.kept, program], key=self.rank)]

    def select(self, rng, children):
        return Selection(parent=self.kept[0], elites=[])

    def elites(self):
        return self.kept


class DeadEnds(Guidance):
    """Names the last line of each recent child that was valid, but no better."""

    template = "dead_ends.j2"

    def __init__(self, config):
        self.lines = []

    def observe(self, attempt):
        if 0 < attempt.gain < 0.5:
            last_line = attempt.child.source.blocks[0].body.strip().rpartition("\n")[2]
            self.lines = [*self.lines[-2:], last_line.strip()]

    def advise(self, parent, rng):
        return Advice(self.lines)

    def state(self):
        return self.lines

    def restore(self, state):
        self.lines = state
