"""Charts, ABC and MIDI files, in and out."""
