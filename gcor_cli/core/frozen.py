"""The kind of class that holds a stage's data."""

from dataclasses import dataclass
from typing import dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False)
def frozen[Class: type](cls: Class) -> Class:
    """A dataclass that only mypy holds frozen. Making the methods that do so is 5% of a small run."""
    dataclass(cls, eq=False, repr=False)
    return cls
