"""The parts of the whole benchmark. This is apart from them, so that naming one loads nothing."""

# In the order that they run. Importing PyTorch disturbs timings, so those that need it come last.
PARTS = ("chords", "any-chord", "gpt2-chord", "footprint", "ports", "training", "speed")
