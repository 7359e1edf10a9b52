"""The styles that Sideman knows."""

from typing import Literal, get_args

Style = Literal["jazz", "folk", "pop"]
STYLES: tuple[Style, ...] = get_args(Style)  # in the order of the live model's style embedding
SHIPPED_STYLES = (*STYLES, "abc")  # the last is folk again, played by a small GPT-2
