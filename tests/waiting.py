"""Waiting for something that another thread or process does."""

import time

PATIENCE = 60  # seconds; only a test that fails waits so long


def wait_for(condition):
    """Gives the condition's first true value."""
    end = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < end
        time.sleep(0.005)
    return value
