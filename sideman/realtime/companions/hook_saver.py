"""Loading the stored hooks at the start, and saving each one that changes."""

from collections.abc import Iterable
from functools import partial

from sideman.errors import SidemanError
from sideman.realtime.companions.worker import Worker
from sideman.realtime.engine.commands import Command, SetHook
from sideman.realtime.engine.view import EngineView
from sideman.realtime.hook_files import read_slot, slot_file, write_slot
from sideman.soloist.controls import HOOK_SLOTS
from sideman.soloist.motifs.motif import Motif

_LOOK = 0.25  # seconds


class HookSaver(Worker):
    """It saves only the slots that this performance has changed, since another may share them."""

    next_step = 0.0

    def __init__(self, view: EngineView) -> None:
        super().__init__()
        self._view = view
        self._saved = dict(view.hooks)
        for slot in HOOK_SLOTS:
            if slot_file(slot).exists():
                self.submit(partial(read_slot, slot), partial(self._load, slot))

    def look(self, now: float) -> Iterable[Command]:
        self.next_step = now + _LOOK
        hooks = self._view.hooks
        for slot in HOOK_SLOTS:
            if hooks.get(slot) is not self._saved.get(slot):
                self.submit(partial(_write, slot, hooks.get(slot)))
        self._saved = dict(hooks)
        return ()

    def close(self) -> None:
        self.look(0)
        super().close()

    def _load(self, slot: int, hook: Motif | None) -> list[Command]:
        """Unless a phrase has been stored there in the meantime."""
        if not hook or slot in self._view.hooks:
            return []
        self._saved[slot] = hook
        return [SetHook(slot, hook)]


def _write(slot: int, hook: Motif | None) -> None:
    try:
        write_slot(slot, hook)
    except (SidemanError, OSError) as error:
        raise SidemanError(f"hook {slot} was not saved: {error}") from error
