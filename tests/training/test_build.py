import dataclasses

import pytest

from endostream import BackendError, Cleaner
from endostream.cli import main
from endostream.engine import openvino_backend
from endostream.training.building import SHIPPED_RECIPES, find_recipe

RECIPE = "width: 384\nheight: 288\nbackend: openvino\nprecision: f32\n"


@pytest.fixture
def recipe(tmp_path):
    (tmp_path / "small.yaml").write_text(RECIPE)
    return tmp_path / "small.yaml"


def test_an_engine_that_disagrees_is_refused_until_it_passes(recipe, monkeypatch, capsys):
    def load(*arguments):
        engine = sound(*arguments)
        graphs = engine.graphs | {"remove": lambda *x: [engine.graphs["remove"](*x)[0] + 0.1]}
        return dataclasses.replace(engine, graphs=graphs)

    sound = openvino_backend.load
    with monkeypatch.context() as patch:
        patch.setattr(openvino_backend, "load", load)
        assert main(["build", str(recipe)]) == 1
    assert "refused the openvino f32 engine for 384×288: it disagrees" in capsys.readouterr().err
    with pytest.raises(BackendError, match="refused its engine"):
        Cleaner(backend="openvino", precision="f32").prepare(288, 384)

    assert main(["build", str(recipe)]) == 0
    assert capsys.readouterr().out.startswith("built the openvino f32 engine for 384×288")
    Cleaner(backend="openvino", precision="f32").prepare(288, 384)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (RECIPE.replace("height", "hieght"), "line 2: hieght: unknown key"),
        (RECIPE.replace("f32", "int4"), "line 4: precision: Input should be"),
        (RECIPE + "width: 640\n", "line 5: width stands twice"),
        ("width: [", "is not YAML"),
        ("", "width: Field required"),
    ],
)
def test_a_mistake_in_a_recipe_is_named_with_its_place(recipe, capsys, text, cause):
    recipe.write_text(text)
    assert main(["build", str(recipe)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_from_a_windows_editor_is_the_same(recipe, encoding):
    wanted = find_recipe(str(recipe))
    recipe.write_text(RECIPE, encoding, newline="\r\n")
    assert find_recipe(str(recipe)) == wanted


def test_shipped_recipes_are_found_by_name():
    heights = {path.stem: find_recipe(path.stem).height for path in SHIPPED_RECIPES.iterdir()}
    assert (heights["1080p"], heights["4k-tensorrt"]) == (1080, 2160)
