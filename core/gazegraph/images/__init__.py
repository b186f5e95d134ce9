"""Naming, finding and loading a study's images."""

from gazegraph.images.folder import ImageFolder
from gazegraph.images.picture import Picture

__all__ = ["ImageFolder", "Picture"]
