"""Lead sheets in MusicXML. Reading needs music21; writing does not."""
