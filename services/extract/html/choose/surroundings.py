"""The features that a block shares with others of its place, its path and its hints.

Each is found once, and then included in all the blocks that share it.
"""

from math import log, sqrt
from typing import Final

from spotcrawl.services.extract.html.choose.survey import Survey
from spotcrawl.services.extract.html.walk import hints as h
from spotcrawl.services.extract.html.walk.regions import Region

# Counts and sizes are capped near the largest that labelled pages show, so that the weights
# still hold for a long reference page.
MANY: Final = 50
_MUCH_PROSE: Final = 30_000.0
_NAMED_HINTS: Final = [(hint, f"in_{name}") for hint, name in h.NAMES.items()]


class Features:
    """They are weighed as they are found, so that no block needs a table of its own.

    Named numbers. One that is left out is zero.

    With weights, only their weighted sum is kept. Without, the numbers are, for fitting.
    """

    def __init__(self, weights: dict[str, float] | None) -> None:
        self.log_odds = 0.0
        self.values: dict[str, float] | None = {} if weights is None else None
        self._weights = weights

    def add(self, name: str, value: float) -> None:
        if self._weights is not None:
            weight = self._weights.get(name)  # None if no labelled page had this feature
            if weight is not None:
                self.log_odds += weight * value
        elif self.values is not None:
            self.values[name] = value

    def include(self, shared: "Features") -> None:
        self.log_odds += shared.log_odds
        if self.values is not None and shared.values is not None:
            self.values.update(shared.values)


class _Place:
    """A region's trunk is its nearest ancestor that holds the core, its branch is the child of the
    trunk that leads to it, and its group is the nearest that has several blocks."""

    def __init__(self, trunk: Features, branch: Features, group: Features) -> None:
        self.trunk = trunk
        self.branch = branch
        self.group = group


class _Slot:
    """Blocks with one path come from one slot of the template, and tend to share their fate."""

    def __init__(self, features: Features) -> None:
        self.features = features
        self.blocks = 0
        self.size = 0
        self.prose = 0.0


def add_surroundings(
    survey: Survey, rows: list[Features], weights: dict[str, float] | None
) -> None:
    places = _Places(survey, weights).by_region()
    slots = _slots(survey, weights)
    by_hints: dict[int, Features] = {}
    for index, block in enumerate(survey.outline.blocks):
        row = rows[index]
        place = places[block.region]
        row.include(place.trunk)
        row.include(place.branch)
        row.include(place.group)
        row.include(slots[block.region.path].features)
        hints = survey.hints[index]
        if hints not in by_hints:
            by_hints[hints] = _of_hints(hints, weights)
        row.include(by_hints[hints])


class _Places:
    def __init__(self, survey: Survey, weights: dict[str, float] | None) -> None:
        self._survey = survey
        self._weights = weights
        _, self._core_density, self._core_share = survey.measure(survey.core)

    def by_region(self) -> dict[Region, _Place]:
        core = self._survey.core
        places: dict[Region, _Place] = {}
        trunks: set[Region] = set()
        holder: Region | None = core
        while holder is not None:
            trunks.add(holder)
            holder = holder.parent
        for region in reversed(self._survey.outline.regions):
            parent = region.parent
            count = region.end - region.start
            if parent is None or region in trunks:
                place = _Place(self._trunk(region), self._branch(region), self._group(region))
            elif parent in trunks:
                outer = places[parent]
                branch = self._branch(region)
                branch.add("after_core", float(region.start >= core.end))
                group = self._group(region) if count > 1 else outer.group
                place = _Place(outer.trunk, branch, group)
            elif 1 < count < parent.end - parent.start:
                outer = places[parent]
                place = _Place(outer.trunk, outer.branch, self._group(region))
            else:
                place = places[parent]
            places[region] = place
        return places

    def _trunk(self, region: Region) -> Features:
        survey = self._survey
        core = survey.core
        trunk = Features(self._weights)
        trunk.add("bias", 1.0)
        trunk.add("core_density", self._core_density)
        trunk.add("prose", log(min(survey.total, _MUCH_PROSE) + 100) - 8)
        trunk.add("thread", float(survey.thread))
        linked, density, _ = survey.measure(region)
        trunk.add("trunk_linked", linked)
        trunk.add("trunk_density", density)
        if region is core:
            trunk.add("in_core", 1.0)
            return trunk
        trunk.add("outside_core", self._core_share)
        trunk.add("outside_dense_core", self._core_density)
        trunk.add("reply", float(survey.thread))
        if region.start <= survey.title < region.end:
            trunk.add("with_title", float(core.start <= survey.title < core.end))
        return trunk

    def _branch(self, region: Region) -> Features:
        linked, density, share = self._survey.measure(region)
        branch = Features(self._weights)
        branch.add("branch_linked", linked)
        branch.add("branch_density", density)
        branch.add("branch_share", sqrt(share))
        return branch

    def _group(self, region: Region) -> Features:
        group = Features(self._weights)
        group.add("direct", float(region is self._survey.core))
        if region.end - region.start > 1:
            linked, density, share = self._survey.measure(region)
            alike = log(min(self._survey.alike[region.path], MANY))
            group.add("group_linked", linked)
            group.add("group_density", density)
            group.add("group_share", sqrt(share))
            group.add("groups_alike", alike)
            group.add("groups_alike_beside_prose", alike * self._core_density)
        return group


def _slots(survey: Survey, weights: dict[str, float] | None) -> dict[int, _Slot]:
    """By path."""
    slots: dict[int, _Slot] = {}
    most = 0.0
    for index, block in enumerate(survey.outline.blocks):
        slot = slots.get(block.region.path)
        if slot is None:
            slot = _Slot(Features(weights))
            slots[block.region.path] = slot
        slot.blocks += 1
        slot.size += survey.sizes[index]
        slot.prose += survey.prose[index]
        most = max(most, slot.prose)
    for slot in slots.values():
        slot.features.add("path_blocks", log(min(slot.blocks, MANY)))
        slot.features.add("path_size", log(slot.size / slot.blocks))
        slot.features.add("path_share", sqrt(slot.prose / survey.total))
        if slot.prose < most:
            slot.features.add("path_outdone", most / survey.total)
    return slots


def _of_hints(hints: int, weights: dict[str, float] | None) -> Features:
    features = Features(weights)
    for hint, name in _NAMED_HINTS:
        if hints & hint:
            features.add(name, 1.0)
    if hints & h.CLUTTER:
        features.add("in_clutter", 1.0)
    return features
