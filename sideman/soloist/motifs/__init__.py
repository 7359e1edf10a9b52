"""Motifs: finding them, varying them and moving them through chords. No model is involved."""
