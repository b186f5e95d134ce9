"""Times all that gazegraph adds to a flip: around the swap of the buffers, and in the callback."""

import time
from contextlib import contextmanager


@contextmanager
def flips_timed(win, flips, spent_s):
    """Add that time to the last item of `spent_s`."""

    def timed(work, sign=1):
        def run(*given):
            start = time.perf_counter()
            work(*given)
            spent_s[-1] += sign * (time.perf_counter() - start)

        return run

    swap = flips._swap
    flips._swap, flips._flipped = timed(swap, -1), timed(flips._flipped)
    win.backend.swapBuffers = timed(flips._swapping)
    yield
    win.backend.swapBuffers, flips._swap = flips._swapping, swap
    del flips._flipped
