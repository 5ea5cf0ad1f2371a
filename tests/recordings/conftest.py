from types import SimpleNamespace

import pytest

from endostream.cli import main, options
from tests.recordings.media import Painter


@pytest.fixture
def clean(monkeypatch, capfd, tmp_path):
    """`endostream clean`, run in a scratch folder with the Painter for a cleaner."""
    monkeypatch.setattr(options, "cleaner_maker", lambda arguments: Painter)
    monkeypatch.chdir(tmp_path)

    def run(*words):
        capfd.readouterr()
        status = main(["clean", *map(str, words)])
        out, err = capfd.readouterr()
        lines = [line.rpartition("\r")[2] for line in err.split("\n")]  # less the progress bar
        return SimpleNamespace(status=status, out=out, errors=[x for x in lines if x.strip()])

    return run


@pytest.fixture
def refused(clean, tmp_path):
    """Run a command that must fail in one line and change no file; give that line."""

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def run(*words):
        before = contents()
        done = clean(*words)
        assert (done.status, len(done.errors)) == (1, 1), done.errors
        assert contents() == before
        return done.errors[0]

    return run
