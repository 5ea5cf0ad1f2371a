"""The manual's commands, code and recipes are run, on small stand-ins for the user's own things."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PyQt6.QtCore import QTimer

from endostream.cli import COMMANDS, make_parser
from endostream.engine.weights import SHIPPED
from endostream.profiles import Profile
from endostream.training.adapting.recipe import AdaptRecipe
from endostream.training.building import EngineRecipe
from endostream.training.recipe import Labels, Recipe
from endostream.ui.application import application
from tests.cleaning.scenes import glared
from tests.live.stream_server import free_port
from tests.training.material import SHORT_ADAPTATION, record, record_videos, save, save_truths

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("endostream/*/*.md")])
# These need a GPU, a cluster or hours of training, so they are only parsed.
TOO_MUCH = re.compile("tensorrt|cuda|4k|--ray|--paper-remover")
SIZE = 192, 128


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def lines_that_match(pattern):
    text = "".join(block for page in PAGES for block in blocks(page, "(?:sh|bash)"))
    text += "\n".join(re.findall(r"\| `(endostream .*?)` \|\n", (ROOT / "README.md").read_text()))
    lines = (line.partition(" #")[0].strip() for line in text.replace("\\\n", "").splitlines())
    return sorted({line for line in lines if re.match(pattern, line)})


@pytest.fixture(autouse=True)
def in_a_scratch_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        monkeypatch.setenv(name, str(tmp_path))


def footage(path):
    """A recording, a still, numbered frames or an archive, as its name says."""
    frames = [np.roll(glared(0, *SIZE[::-1]), step, 1) for step in range(3)]
    if path.suffix in (".png", ".jpg"):
        for number, frame in enumerate(frames):
            save(Path(str(path) % number) if "%" in path.name else path, frame)
    else:  # files are recognised by their content
        record(Path("made.mp4"), frames, "libx264", "yuv420p")
        os.renames("made.mp4", path if path.suffix else path / "case.mp4")


def written(path, text):
    Path(path).write_text(text)
    return str(path)


def stand_in(command, arguments):
    """Make the files that the command reads, and shorten the run."""
    if arguments.weights:
        arguments.weights.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(SHIPPED, arguments.weights)
    for name in (arguments.profile, *getattr(arguments, "words", ())):
        if name and name.endswith(".yaml"):
            written(name, blocks("theatre.md", "yaml")[0].replace("mode:", "# mode:"))
    if command in ("clean", "review"):
        footage(arguments.source)
    elif command in ("train", "adapt"):
        record_videos(arguments.data)
        steps = SHORT_ADAPTATION[SHORT_ADAPTATION.index("stages:") if command == "train" else 0 :]
        arguments.recipe, arguments.workers = written("short.yaml", steps), 0
        arguments.build = "never"
    elif command == "evaluate":
        save_truths(arguments.data)
    elif command == "build":
        for name in filter(lambda name: name.endswith(".yaml"), arguments.recipes):
            written(name, "{width: 192, height: 128}")
    else:
        arguments.source, arguments.size, arguments.duration = "demo", SIZE, 0.3
        arguments.headless = arguments.quick = arguments.compile_first = True
        urls = (address for address in arguments.outputs if "://" in address)
        arguments.outputs = [f"{url.partition('://')[0]}://:{free_port()}" for url in urls]


@pytest.mark.parametrize("line", lines_that_match(r"(\S*/)?endostream [^|]*$"))
def test_a_command_runs(line):
    _, *words = shlex.split(line)
    arguments = make_parser().parse_args(words)
    if not TOO_MUCH.search(line):
        stand_in(words[0], arguments)
        if words[0] == "review":
            QTimer.singleShot(500, application().closeAllWindows)
        assert arguments.run(arguments) == 0


@pytest.mark.parametrize("line", lines_that_match(r"endostream .*\|"))
def test_a_command_feeds_another_program(line):
    ours, theirs = line.split("|")
    if not shutil.which(theirs.split()[0]):
        pytest.skip(f"needs {theirs.split()[0]}")
    ours = f"{shlex.quote(sys.executable)} -m {ours} --source demo --size 192x128 --duration 0.5"
    subprocess.run(["bash", "-o", "pipefail", "-c", f"{ours} | {theirs}"], check=True, timeout=120)


@pytest.mark.parametrize("line", lines_that_match(r".*\btools[/.]"))
def test_a_tool_exists(line):
    name = re.search(r"tools[/.](\w+)", line)[1]
    assert list(ROOT.glob(f"tools/{name}")) or list(ROOT.glob(f"tools/{name}.py"))


@pytest.mark.parametrize("line", lines_that_match("python examples/"))
def test_an_example_runs(line, monkeypatch, capsys):
    _, script, source, *outputs = line.split()
    footage(Path(source))
    monkeypatch.setattr(sys, "argv", [script, source, *outputs])
    runpy.run_path(ROOT / script, run_name="__main__")
    if outputs:
        raw, cleaned = (white_counts(path) for path in (source, *outputs))
        assert len(cleaned) == 3 and sum(cleaned) < 0.5 * sum(raw)
    else:
        assert re.search(r"frame 2: [1-9]\d+ features moved by [+-]\d", capsys.readouterr().out)


def white_counts(path):
    with av.open(path) as video:
        pictures = (frame.to_ndarray(format="rgb24")[:, -SIZE[0] :] for frame in video.decode())
        return [cv2.countNonZero(cv2.inRange(each, (225,) * 3, (255,) * 3)) for each in pictures]


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_examples_that_parse(command, capsys):
    with pytest.raises(SystemExit):
        make_parser().parse_args([*command.split(), "--help"])
    examples = re.findall(r"^  endostream (.*)", capsys.readouterr().out, re.M)
    assert [make_parser().parse_args(shlex.split(each, comments=True)) for each in examples]


def test_help_loads_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "endostream", "--help"]
    loaded = set(subprocess.run(command, capture_output=True, text=True).stderr.split())
    assert "argparse" in loaded
    assert not loaded & {"torch", "av", "cv2", "PyQt6", "numba", "openvino", "pydantic"}


def test_the_library_example_runs(capsys):
    exec(blocks("library.md", "python")[0], {})
    assert re.fullmatch(r"\(480, 640, 3\) [1-9]\d?% may have changed\n", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("page", "kinds"),
    [
        ("training.md", (Recipe, Labels)),
        ("adapting.md", (AdaptRecipe,)),
        ("engines.md", (EngineRecipe,)),
        ("theatre.md", (Profile,)),
    ],
)
def test_the_yaml_in_a_page_is_read(page, kinds):
    for kind, text in zip(kinds, blocks(page, "yaml"), strict=True):
        assert len(kind.read(Path(written("page.yaml", text))).model_fields_set) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
