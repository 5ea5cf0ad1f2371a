"""Training recipes, and the labels that they name."""

from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from endostream.documents import Document
from endostream.nets.config import Config

SHIPPED_RECIPE = Path(__file__).parents[1] / "weights" / "default-recipe.yaml"

Point = tuple[NonNegativeInt, NonNegativeInt, NonNegativeInt]  # frame, x, y
Box = tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt]  # x, y, width, height


class Labels(Document):
    """For each file, points in bright regions that are real things, or wide glare."""

    overlays: dict[str, list[Box]] = Field(default_factory=dict)
    things: dict[str, list[Point]] = Field(default_factory=dict)
    glare: dict[str, list[Point]] = Field(default_factory=dict)


class Stage(Document):
    trains: Literal["detector", "remover", "detail", "remover and detail"]
    steps: PositiveInt
    batch: PositiveInt = 16
    crop: int = Field(128, ge=32, multiple_of=16)  # in reduced pixels
    learning_rate: PositiveFloat = 5e-3
    reuse: PositiveInt = 4  # how often each synthesised crop is seen, in different flips
    thing_weight: PositiveFloat = 1.5  # the cost of erasing a thing, against that of missing glare


class Recipe(Document):
    stages: list[Stage] = Field(min_length=1)
    seed: NonNegativeInt = 0
    networks: Config = Config()
    frames_per_clip: PositiveInt = 12
    shares: dict[str, PositiveFloat] = Field(default_factory=dict)
    labels: str | None = None  # relative to the recipe
