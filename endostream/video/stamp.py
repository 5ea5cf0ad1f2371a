"""What every file of cleaned pictures says about itself."""

from importlib.metadata import version


def stamp(weights_id: str) -> str:
    return f"Processed by endostream {version('endostream')}: glare removed, weights {weights_id}"
