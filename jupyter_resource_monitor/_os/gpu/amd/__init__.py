"""AMD's GPUs, from the files of Linux's amdgpu driver."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping

from ...._common.problems import Problem
from ..reading import GpuReading, GpuReadings
from ..vendor import Vendor
from .cards import Card, find_cards
from .holders import Holders
from .visibility import visible_places


class Amd(Vendor):
    source = "amdgpu"

    def __init__(
        self, environment: Mapping[str, str], clock: Callable[[], float], root: str = ""
    ) -> None:
        super().__init__(environment, clock, root)
        self._cards: list[Card] | None = None
        self._holders = Holders(root, clock)

    @property
    def is_present(self) -> bool:
        return self._cards != []

    def read(self, our_pids: Collection[int]) -> GpuReadings:
        if self._cards is None:
            self._cards = find_cards(self._root)
        problems: list[Problem] = []
        visible = visible_places(self._cards, self._environment, problems) if self._cards else ()
        gpus = [
            self._read(place, card, our_pids, is_visible=place in visible)
            for place, card in enumerate(self._cards)
            if not card.is_asleep
        ]
        return GpuReadings(tuple(gpus), tuple(problems))

    def _read(
        self, place: int, card: Card, our_pids: Collection[int], *, is_visible: bool
    ) -> GpuReading:
        holders = self._holders.of(card, our_pids)
        gpu = GpuReading(place, card.uuid, card.name, None, is_visible, "amd", card.is_integrated)
        # ROCm opens every card, so only a known size shows that a hidden one is in use.
        gpu = gpu._replace(holders={p: size for p, size in holders.items() if size or is_visible})
        gpu = card.with_memory(gpu)
        # Each question about its load makes a card stay awake for some seconds more.
        is_wanted = gpu.holders or (is_visible and not card.has_slept)
        return card.with_load(gpu) if is_wanted else gpu
