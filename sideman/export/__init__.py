"""From a checkpoint to a bundle, checked against the network that it came from."""
