"""Which cards the environment gives us. ROCm's runtime picks first, and HIP among those."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ...._common.problems import Problem
from .cards import Card

_MEANS_NONE = ("", "-1", "none", "nodevfiles")


def visible_places(
    cards: Sequence[Card], environment: Mapping[str, str], problems: list[Problem]
) -> list[int]:
    places = list(range(len(cards)))
    hip = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in environment else "CUDA_VISIBLE_DEVICES"
    for name in ("ROCR_VISIBLE_DEVICES", hip):
        if name in environment:
            usable, places = [p for p in places if cards[p].compute_node is not None], []
            for entry in (each.strip().lower() for each in environment[name].split(",")):
                found = [
                    place
                    for number, place in enumerate(usable)
                    if entry == str(number) or _is_named(cards[place], entry)
                ]
                if len(found) != 1:
                    # CUDA's variable may be meant for an NVIDIA card beside these.
                    if entry not in _MEANS_NONE and not name.startswith("CUDA"):
                        text = f'ROCm stops reading at "{entry[:60]}", which names no one GPU here.'
                        problems.append(Problem(name, text))
                    break
                places += [place for place in found if place not in places]
    return places


def _is_named(card: Card, entry: str) -> bool:
    return len(entry) > len("gpu-") and (card.uuid or "").lower().startswith(entry)
