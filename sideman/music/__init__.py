"""Notes, chords, meters, lead sheets and their encoding for models. No I/O."""
