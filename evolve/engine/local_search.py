from dataclasses import dataclass


@dataclass
class Finding:
    pass


class LocalSearch:
    is_exhausted = True

    def __init__(self, *a, **k):
        pass

    def next(self, running):
        return None

    def observe(self, child, gain):
        pass

    def state(self):
        return None

    def restore(self, s):
        pass
