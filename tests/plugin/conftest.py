import gc

import pytest


@pytest.fixture(autouse=True)
def no_earlier_streams():
    """An outlet that a caught exception still refers to would be a rival tracker in this test."""
    gc.collect()
