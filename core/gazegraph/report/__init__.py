"""Pictures of a study: the HTML report, matplotlib figures, and the monitor's view of a trial."""

from typing import TYPE_CHECKING

import lazy_loader

if TYPE_CHECKING:
    from gazegraph.report.figures import save_picture
    from gazegraph.report.page import write_report

__all__ = ["save_picture", "write_report"]

# The stimulus process imports parts of this package, and has no use for matplotlib or pandas.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__, submod_attrs={"figures": ["save_picture"], "page": ["write_report"]}
)
