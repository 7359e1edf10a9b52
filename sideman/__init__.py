"""Sideman: you play the chords, and it plays the melody."""
