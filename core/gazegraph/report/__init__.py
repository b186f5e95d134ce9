"""Pictures of a study: the HTML report, matplotlib figures, and the monitor's view of a trial."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazegraph.report.figures import save_picture
    from gazegraph.report.page import write_report

__all__ = ["save_picture", "write_report"]

_HOMES = {"save_picture": "figures", "write_report": "page"}


def __getattr__(name: str) -> Any:
    # The stimulus process imports parts of this package, and has no use for matplotlib or pandas.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
