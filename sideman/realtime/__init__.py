"""Playing live: transport, changes, the pure engine, and the loop that gives it ports."""
