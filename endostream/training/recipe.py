"""Training recipes, and the labels that they name."""

import math
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from endostream.documents import Document
from endostream.errors import EndostreamError
from endostream.nets.config import Config

SHIPPED_RECIPE = Path(__file__).parents[1] / "weights" / "default-recipe.yaml"
SHIPPED_RECIPES = {
    "default": SHIPPED_RECIPE,
    "refine": SHIPPED_RECIPE.with_name("refine-recipe.yaml"),
} | {path.stem: path for path in sorted(Path(__file__).parent.glob("recipes/*.yaml"))}

Point = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]  # frame, x, y
Box = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]  # x, y, width, height


def recipe_file(name: str, shipped: dict[str, Path]) -> Path:
    if name not in shipped and not Path(name).exists():
        raise EndostreamError(f"{name} is no file, nor one of the recipes {', '.join(shipped)}")
    return shipped.get(name, Path(name))


class Labels(Document):
    """For each file, points in bright regions that are real things, or wide glare."""

    overlays: dict[str, list[Box]] = Field(default_factory=dict)
    things: dict[str, list[Point]] = Field(default_factory=dict)
    glare: dict[str, list[Point]] = Field(default_factory=dict)


class Schedule(Document):
    steps: PositiveInt | None = None
    epochs: PositiveInt | None = None  # an epoch is as many crops as there are frames
    batch: PositiveInt = 16

    @model_validator(mode="after")
    def _has_a_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either steps or epochs")
        return self

    def steps_for(self, frames: float) -> int:
        return self.steps or math.ceil((self.epochs or 0) * frames / self.batch)


class Stage(Schedule):
    trains: Literal[
        "detector", "remover", "detail", "detector and remover", "remover and detail", "all"
    ]
    crop: int = Field(128, ge=32, multiple_of=16)  # in reduced pixels
    learning_rate: PositiveFloat = 5e-3
    reuse: PositiveInt = 4  # how often each synthesised crop is seen, in different flips
    thing_weight: PositiveFloat = 1.5  # the cost of erasing a thing, against that of missing glare
    real_share: float = Field(0.14, ge=0, le=1)  # of the detector's crops, if there are masks
    loss: Literal["ours", "paper"] = "ours"
    optimiser: Literal["muon", "adam"] = "muon"

    @property
    def networks(self) -> list[str]:
        if self.trains == "all":
            return ["detector", "remover", "detail"]
        return self.trains.split(" and ")


class Recipe(Document):
    stages: list[Stage] = Field(min_length=1)
    seed: NonNegativeInt = 0
    networks: Config = Config()
    frames_per_clip: PositiveInt = 12
    shares: dict[str, PositiveFloat] = Field(default_factory=dict)
    hold_out: float = Field(default=0, ge=0, lt=1)  # the share of the recordings, for validation
    paired_share: float = Field(default=0.5, ge=0, le=1)  # of the crops, given quadruples
    labels: str | None = None  # relative to the recipe
