"""The networks' sizes, which a weights file carries. This module needs no torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Config:
    detector_widths: tuple[int, int, int, int] = (16, 32, 64, 80)
    lama_widths: tuple[int, int, int] = (16, 32, 32)
    fourier_blocks: int = 2
    detail_widths: tuple[int, int] = (16, 16)
