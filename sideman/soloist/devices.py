"""Where a model can run. This is apart from the sessions, so that naming one loads no runtime."""

from typing import Literal

Gpu = Literal["cuda", "webgpu"]  # the ways to reach one, the better first
Processor = Literal["cpu"] | Gpu
Device = Literal["auto", "cpu", "gpu", "cuda"]  # as a user asks for one
