import pytest

from endostream import Cleaner


@pytest.fixture(scope="package")
def shared_cleaner():
    return Cleaner()


@pytest.fixture
def cleaner(shared_cleaner):
    shared_cleaner.reset()
    shared_cleaner.strength = 1
    return shared_cleaner
