"""The YAML files that users write: recipes and profiles."""

from pathlib import Path
from typing import Self

import pydantic
import yaml

from endostream.errors import EndostreamError, cause_of


class Document(pydantic.BaseModel):
    """A YAML mapping, whose mistakes are reported by key and line."""

    model_config = pydantic.ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            text = path.read_bytes()  # PyYAML reads UTF-8 and UTF-16, with or without a mark
            root = yaml.compose(text, yaml.SafeLoader)
            _refuse_repeated_keys(path, root)
            return cls.model_validate(yaml.safe_load(text) or {})
        except OSError as error:
            raise EndostreamError(f"{path}: {error.strerror}") from None
        except yaml.YAMLError as error:
            raise EndostreamError(f"{path} is not YAML: {cause_of(error)}") from None
        except pydantic.ValidationError as error:
            # A misspelt key also makes the right one missing; the misspelling is the cause.
            fault = min(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
            key = ".".join(map(str, fault["loc"])) or "top level"
            cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
            line = _line_of(root, fault["loc"])
            raise EndostreamError(f"{path}, line {line}: {key}: {cause}") from None


def _children(node: yaml.Node | None) -> list[tuple[str, yaml.Node, yaml.Node]]:
    """Each child's name, the node that introduces it, and its value."""
    if isinstance(node, yaml.MappingNode):
        return [(str(key.value), key, value) for key, value in node.value]
    if isinstance(node, yaml.SequenceNode):
        return [(str(index), item, item) for index, item in enumerate(node.value)]
    return []


def _line_of(node: yaml.Node | None, place: tuple[int | str, ...]) -> int:
    line = 0
    for step in place:
        for name, start, value in _children(node):
            if name == str(step):
                line, node = start.start_mark.line, value
    return line + 1


def _refuse_repeated_keys(path: Path, node: yaml.Node | None) -> None:
    seen = set()
    for name, start, value in _children(node):
        if name in seen:
            raise EndostreamError(f"{path}, line {start.start_mark.line + 1}: {name} stands twice")
        seen.add(name)
        if node is not None and value.start_mark.index > node.start_mark.index:  # not an alias
            _refuse_repeated_keys(path, value)
