import threading

import pytest

from tests.live.fakes import eventually


@pytest.fixture(autouse=True)
def no_leaked_threads():
    before = set(threading.enumerate())
    yield
    eventually(lambda: set(threading.enumerate()) <= before, seconds=15)
