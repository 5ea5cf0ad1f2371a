"""Turn weights and a recipe into a cached engine that has been checked."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from endostream.cleaning import LONGEST_SIDE
from endostream.cleaning.agreement import compare
from endostream.documents import Document
from endostream.engine.backend import backend_named, blamed_on, candidates
from endostream.engine.weights import Weights
from endostream.errors import BackendError
from endostream.nets.geometry import Geometry
from endostream.training.recipe import recipe_file

SHIPPED_RECIPES = Path(__file__).with_name("engines")


class EngineRecipe(Document):
    width: int = Field(ge=64, le=LONGEST_SIDE)
    height: int = Field(ge=64, le=LONGEST_SIDE)
    backend: Literal["tensorrt", "cuda", "openvino", "torch"] | None = None
    precision: Literal["f32", "bf16", "f16"] | None = None


def find_recipe(name: str) -> EngineRecipe:
    shipped = {path.stem: path for path in sorted(SHIPPED_RECIPES.glob("*.yaml"))}
    return EngineRecipe.read(recipe_file(name, shipped))


def build(recipe: EngineRecipe, weights: Weights) -> str:
    """Says what was built. An engine that fails is marked, so that no Cleaner loads it."""
    backend = candidates(recipe.backend, recipe.precision)[0]
    geometry = Geometry.of(recipe.height, recipe.width)
    with blamed_on(backend):
        engine = backend_named(backend).load(weights, geometry, recipe.precision)
    name = f"the {backend} {engine.precision} engine for {recipe.width}×{recipe.height}"
    try:
        with blamed_on(backend):
            agreement = compare(engine, weights, geometry)
        if not agreement.holds:
            raise BackendError(f"it disagrees with eager PyTorch: {agreement}")
    except BackendError as error:
        if engine.refusal:
            engine.refusal.write_text(str(error), "utf-8")
        raise BackendError(f"refused {name}: {error}") from None
    if engine.refusal:
        engine.refusal.unlink(missing_ok=True)
    return f"built {name}: against eager PyTorch, {agreement}"
