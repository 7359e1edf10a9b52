"""Recipes: TOML files that hold everything that decides a training run."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt

from sideman.errors import SidemanError
from sideman.files import read_toml
from sideman.music.styles import Style
from sideman.schema import Record

RECIPES = Path(__file__).with_name("recipes")


class LiveShape(Record):
    family: Literal["live"] = "live"
    width: int = Field(default=160, ge=8, le=1024)
    layers: int = Field(default=2, ge=1, le=4)
    dropout: float = Field(default=0.25, ge=0, lt=1)
    token_dropout: float = Field(default=0.1, ge=0, lt=1)
    head_dropout: float = Field(default=0.1, ge=0, lt=1)


class PhraseShape(Record):
    family: Literal["phrase"] = "phrase"
    width: int = Field(default=192, ge=8, le=1024)
    layers: int = Field(default=1, ge=1, le=4)
    dropout: float = Field(default=0.25, ge=0, lt=1)
    token_dropout: float = Field(default=0.04, ge=0, lt=1)
    head_dropout: float = Field(default=0.1, ge=0, lt=1)


class TwinShape(Record):
    family: Literal["twin"] = "twin"
    # The extra inputs: the Chord, the Next chord, the other network's token (I) and the Bar position.
    flags: str = Field(default="CNIB", pattern="^C?N?I?B?$")


class GptShape(Record):
    family: Literal["gpt2"] = "gpt2"
    pretrained: str | None = None  # a folder or hub name, which then fixes the sizes
    width: int = Field(default=128, ge=8, le=1024)
    layers: int = Field(default=4, ge=1, le=24)
    heads: int = Field(default=4, ge=1, le=16)
    dropout: float = Field(default=0.1, ge=0, lt=1)
    # These two are filled in as training starts.
    context: int = Field(default=256, ge=64, le=1024)
    tokens: list[str] = []


class EarShape(Record):
    family: Literal["ear"] = "ear"
    width: int = Field(default=128, ge=8, le=1024)
    dropout: float = Field(default=0.1, ge=0, lt=1)


Shape = PhraseShape | LiveShape | TwinShape | GptShape | EarShape
Precision = Literal["fp32", "int8"]


class Practice(Record):
    """A last stage for the phrase model, in which it learns from its own playing."""

    events: PositiveInt  # that it plays
    learning_rate: PositiveFloat = 1e-4
    weight: PositiveFloat = 0.5  # of the rewards, against the likelihood of people's tunes


class Recipe(Record):
    network: Shape = Field(default=LiveShape(), discriminator="family")
    style: Style = "folk"  # the bundle's style, which a user's own tunes are taken to be in
    data: dict[str, PositiveFloat] = {}  # each corpus's share of the batches
    meter: str | None = None  # use only tunes in this meter
    rebar: float = Field(default=0, ge=0, le=1)  # the share of 4/4 tunes also used in other meters
    twice_through: float = Field(default=0, ge=0, le=1)  # the share also played twice, in training
    events: PositiveInt = 1_000_000  # the budget: how many events are trained on in all
    window: PositiveInt = 64  # events in each training sequence
    batch: PositiveInt = 32  # windows in each step
    learning_rate: PositiveFloat = 2e-3
    anneal: bool = True  # the learning rate rises, then falls to nothing; otherwise it is constant
    amsgrad: bool = False
    weight_decay: float = Field(default=0.1, ge=0)
    clip: PositiveFloat | None = None  # the greatest norm of a step's gradient
    check_every: PositiveInt = 100_000  # events between validations, each with a checkpoint
    patience: PositiveInt = 10  # checks with no gain before stopping
    practice: Practice | None = None
    seed: int = Field(default=0, ge=0)
    precision: Precision = "fp32"  # of an exported GPT-2, on the CPU

    @property
    def all_events(self) -> int:
        return self.events + (self.practice.events if self.practice else 0)


def load_recipe(name: str) -> Recipe:
    """Read a shipped recipe by its name, or any recipe by its path."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise SidemanError(f"{name} is not a TOML file or a recipe ({', '.join(shipped)})")
    return Recipe.checked(read_toml(path), path)
