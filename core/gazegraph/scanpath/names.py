"""The choices that a user makes by name. The command line reads them without loading NumPy."""

from typing import Literal

Preset = Literal["default", "paper", "paper-judd"]
Semantics = Literal["maps", "masks", "detectors", "detr", "none"]
