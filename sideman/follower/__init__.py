"""The chord follower: from the keys that a player presses to the chord that they mean."""
