"""The phrase model, which the shipped jazz, folk and pop styles use."""
