"""Where a model can run. This is apart from the sessions, so that naming one loads no runtime."""

from typing import Literal

Processor = Literal["cpu", "cuda"]
Device = Literal["auto", "cpu", "gpu", "cuda"]  # as a user asks for one
