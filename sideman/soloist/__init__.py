"""From a bundle to notes: ONNX sessions, sampling and the shipped styles."""
