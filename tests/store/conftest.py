import pytest

from evolve.task import Task


@pytest.fixture
def task(make_task):
    return Task.load(make_task(toml="[objectives]\nscore = 'max'\ncost = 'min'"))
