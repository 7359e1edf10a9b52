"""The browser panel. It is served by another process, so that it cannot disturb the timing."""
