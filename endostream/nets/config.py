"""The networks' sizes, which a weights file carries. This module needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    detector_widths: tuple[int, int, int, int] = (16, 32, 64, 80)
    lama_widths: tuple[int, int, int] = (16, 32, 32)
    fourier_blocks: int = 2
    detail_widths: tuple[int, int] = (16, 16)
    # The paper's ablation turns these off.
    attention: bool = True  # S²MLP and DFA
    sff: bool = True
    lama: bool = True
    dilation: bool = True

    def __post_init__(self) -> None:
        widths = (*self.detector_widths, *self.lama_widths, *self.detail_widths)
        if any(width % 4 or not 8 <= width <= 1024 for width in widths):
            raise ValueError("every width must be a multiple of 4, from 8 to 1024")
        if not 0 <= self.fourier_blocks <= 32:
            raise ValueError("fourier_blocks must be from 0 to 32")
