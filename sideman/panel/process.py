"""The panel's process as the player sees it: JSON lines each way, and never a wait."""

import json
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_BACKLOG = 256  # lines kept for a server that has stopped reading


class PanelProcess:
    def __init__(self) -> None:
        # -P: the folder that the player happens to be in must not shadow any module.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "sideman.panel"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the player; the server ends with its input
        )
        self._lines: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def listen(self, on_command: Callable[[Any], None]) -> str:
        """Pass on each command, from another thread. Gives the address, or "" if there is none."""
        output = self.process.stdout
        assert output is not None

        def read() -> None:
            with output, suppress(ValueError):  # a killed server may leave half a line
                for line in output:
                    on_command(json.loads(line))

        address = output.readline().decode().strip()
        threading.Thread(target=read, daemon=True).start()
        return address

    def send(self, line: dict[str, Any]) -> bool:
        """False if the line was dropped."""
        if self._lines.qsize() >= _BACKLOG:
            return False
        self._lines.put(line)
        return True

    def close(self) -> None:
        self._lines.put(None)
        self.process.kill()  # it holds nothing, and may be frozen
        self.process.wait()
        self._writer.join()

    def _write(self) -> None:
        assert self.process.stdin is not None
        with suppress(OSError), self.process.stdin as pipe:
            while (line := self._lines.get()) is not None:
                pipe.write(json.dumps(line).encode() + b"\n")
                pipe.flush()
