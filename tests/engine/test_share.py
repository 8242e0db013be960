from types import SimpleNamespace

from evolve.engine.share import Share


def after_ten_minutes(local_gain):
    share = Share(workers=2, most=1, alone=False, timed=True)
    for _ in range(60):
        share.local_spent(10)
        share.local_gained(local_gain)
        share.model_made(SimpleNamespace(seconds=10), gain=0.5)
    return share


def test_the_share_follows_the_gain_per_second():
    assert after_ten_minutes(local_gain=1).value == 1
    assert after_ten_minutes(local_gain=0).value < 0.1


def test_local_search_takes_only_idle_workers_and_only_its_share():
    share = Share(workers=4, most=2, alone=False, timed=True)
    assert [share.allows(*busy) for busy in ((1, 2), (2, 0), (0, 4))] == [True, False, False]
    share.local_spent(100)
    assert not share.allows(0, 0)
