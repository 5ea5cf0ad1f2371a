import pytest

from endostream.cli import main


@pytest.fixture
def command(capsys, caplog):
    """Run `endostream`, and give its status and all that it said."""

    def run(*words):
        caplog.clear()
        status = main([str(word) for word in words])
        return status, "".join(capsys.readouterr()) + caplog.text

    return run
