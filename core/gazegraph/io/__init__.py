"""Reading and writing files."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from gazegraph.io.finding import find_inputs
    from gazegraph.io.reading import read

__all__ = ["find_inputs", "read"]

# The command line imports this package for its options, and has to start at once.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__, submod_attrs={"finding": ["find_inputs"], "reading": ["read"]}
)
