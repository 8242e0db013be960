from collections import OrderedDict, defaultdict, deque


# EVOLVE-BLOCK-START
class Policy:
    def __init__(self, capacity):
        self.order = OrderedDict()

    def hit(self, key):
        self.order.move_to_end(key)

    def miss(self, key):
        self.order[key] = None
        return True

    def evict(self):
        return self.order.popitem(last=False)[0]
# EVOLVE-BLOCK-END
