"""nbclient's client, made to keep no outputs and to answer `input()`."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any

from nbclient import NotebookClient
from nbformat import v4

from .notebooks import Cell

_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)  # Each failure gets its row instead.


class Client(NotebookClient):
    """It goes on past every error, so a hook that wants to stop has to raise.

    `answer` is given each prompt. It returns None to leave the prompt unanswered.
    """

    def __init__(
        self, cells: Sequence[Cell], answer: Callable[[str], str | None], **settings: Any
    ) -> None:
        notebook = v4.new_notebook()  # type: ignore[no-untyped-call]
        notebook.cells = [v4.new_code_cell(cell.source) for cell in cells]  # type: ignore[no-untyped-call]
        super().__init__(
            notebook,
            timeout=None,
            allow_errors=True,
            log=_SILENT,
            shutdown_kernel="immediate",
            **settings,
        )
        self._answer = answer

    def output(self, *_: Any, **__: Any) -> None:
        """Outputs are dropped: they take memory, and one that is not valid would end the run."""

    async def async_execute_cell(self, *arguments: Any, **keywords: Any) -> Any:
        answering = asyncio.ensure_future(self._answer_prompts(self.kc))
        try:
            return await super().async_execute_cell(*arguments, **keywords)
        finally:
            answering.cancel()

    async def _answer_prompts(self, kernel: Any) -> None:
        while True:
            request = await kernel.stdin_channel.get_msg()
            answer = self._answer(str(request["content"].get("prompt", "")))
            if answer is not None:
                kernel.input(answer)
