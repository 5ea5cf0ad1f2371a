import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--install",
        choices=("wheel", "git"),
        help="have pip install the package and all that it needs for tests/installed (minutes)",
    )


def pytest_collection_modifyitems(items):
    """The installed copy must compile its engines afresh, so it goes first and passes them on."""
    items.sort(key=lambda item: item.path.parent.name != "installed")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real footage, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the real footage in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def engine_cache(tmp_path_factory):
    """Engines are compiled afresh for each run, and never into the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("engines")
        patch.setenv("ENDOSTREAM_CACHE", str(folder))
        yield folder
