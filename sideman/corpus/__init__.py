"""Named data sets and local folders of tunes: fetching, reading and splitting."""
