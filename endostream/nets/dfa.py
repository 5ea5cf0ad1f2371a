"""DFA: dual-flow attention."""

from torch import Tensor, nn
from torch.nn import functional


class DFA(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.to_local = nn.Conv2d(channels, channels, 1)
        self.to_gated = nn.Conv2d(channels, channels, 1)
        self.local = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, groups=channels),
            nn.ReLU(),
            nn.Conv2d(channels, channels, 1),
        )
        self.survey = nn.Conv2d(channels, channels, 3, padding=1, groups=channels)
        self.gate = nn.Conv2d(channels, channels, 1)
        self.project = nn.Conv2d(channels, channels, 1)

    def forward(self, features: Tensor) -> Tensor:
        """`features` has even sides."""
        gated = self.to_gated(features)
        variance = (gated - gated.mean((2, 3), keepdim=True)).square().mean((2, 3), keepdim=True)
        gate = self.gate(self.survey(functional.max_pool2d(gated, 2)) + variance).sigmoid()
        gated = gated * functional.interpolate(gate, scale_factor=2.0)
        return features + self.project(self.local(self.to_local(features)) + gated)
