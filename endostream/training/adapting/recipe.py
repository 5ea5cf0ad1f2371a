"""Recipes for `endostream adapt`."""

from pathlib import Path

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from endostream.documents import Document
from endostream.training.recipe import Schedule, Stage

SHIPPED_RECIPES = {path.stem: path for path in sorted(Path(__file__).parent.glob("recipes/*.yaml"))}


class LossWeights(Document):
    """The paper's equation 9."""

    adversarial: NonNegativeFloat = 1
    cycle: NonNegativeFloat = 1
    identity: NonNegativeFloat = 20
    pixel: NonNegativeFloat = 10


class WeakSupervision(Schedule):
    width: int = Field(16, ge=2, le=256, multiple_of=2)  # filters in the first convolution
    blocks: int = Field(2, ge=0, le=32)
    crop: int = Field(48, ge=32, le=1024, multiple_of=4)  # in the footage's own pixels
    batch: PositiveInt = 4
    learning_rate: PositiveFloat = 2e-4
    loss_weights: LossWeights = LossWeights()
    paired: bool = False


class AdaptRecipe(Document):
    weak_supervision: WeakSupervision | None = None  # without it, no generator
    stages: list[Stage] = Field(min_length=1)  # of the live networks' fine-tuning
    seed: NonNegativeInt = 0
    frames: PositiveInt = 400  # taken from all recordings together, however long they are
    hold_out: float = Field(0.2, gt=0, lt=1)
    generated_megapixels: PositiveFloat = 30
    paired_share: float = Field(0.3, ge=0, le=1)  # of the crops; the rest are our synthesis
    kept_share: float = Field(0.4, ge=0, lt=1)  # of the starting weights, in the result
