"""Optional parts: the one place that names a missing extra, and the command that installs it."""

import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote, urlsplit

from endostream.errors import EndostreamError

_CHECKOUT = Path(__file__).parents[1]


@contextmanager
def needing(extra: str, user: str) -> Iterator[None]:
    """Blame a module that cannot be found on `extra`. `user` is the command or option."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise EndostreamError(f"{user} needs {error.name}, {advice(extra)}") from None


def advice(extra: str) -> str:
    command = shlex.join([sys.executable, "-m", "pip", "install", *_requirement(extra)])
    return f"from the {extra} extra: {command}"


def _requirement(extra: str) -> list[str]:
    """This very copy, from where it came: the name alone could fetch a stranger's package."""
    if (_CHECKOUT / "pyproject.toml").exists():
        return ["--editable", f"{_CHECKOUT}[{extra}]"]
    from importlib import metadata  # which takes longer to import than the rest of `--help`

    installed = metadata.distribution("endostream")
    origin = json.loads(installed.read_text("direct_url.json") or '{"url": ""}')
    url = urlsplit(origin["url"])
    if not url.scheme or (url.scheme == "file" and not Path(unquote(url.path)).exists()):
        return [f"endostream[{extra}]=={installed.version}"]  # which the installed copy satisfies
    if source := origin.get("vcs_info"):
        place = origin["url"].replace("file:///", "file://localhost/")  # older pips need a host
        return [f"endostream[{extra}] @ {source['vcs']}+{place}@{source['commit_id']}"]
    return [f"endostream[{extra}] @ {origin['url']}"]
