"""Time spans of ELAN annotations, including those that subdivide a parent annotation."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element

TimeSpan = tuple[float, float]


def read_time_spans(root: Element) -> dict[str, TimeSpan | None]:
    """Return (start, end) in seconds by annotation ID, or None for an annotation without aligned limits.

    The parts of a subdivision that have no time of their own get equal durations, as ELAN displays them.
    """
    slot_milliseconds: dict[str, float | None] = {
        slot.attrib["TIME_SLOT_ID"]: int(value) if (value := slot.get("TIME_VALUE")) else None
        for slot in root.iter("TIME_SLOT")
    }
    time_spans: dict[str, TimeSpan | None] = {}
    for tier in _sort_parents_first(list(root.iter("TIER"))):
        slots_by_id = {
            element.attrib["ANNOTATION_ID"]: (element.attrib["TIME_SLOT_REF1"], element.attrib["TIME_SLOT_REF2"])
            for element in tier.iter("ALIGNABLE_ANNOTATION")
        }
        _interpolate_slots(list(slots_by_id.values()), slot_milliseconds)
        for annotation_id, slots in slots_by_id.items():
            start, end = (slot_milliseconds[slot] for slot in slots)
            time_spans[annotation_id] = None if start is None or end is None else (start / 1000, end / 1000)

        children_by_parent = defaultdict(list)
        for element in tier.iter("REF_ANNOTATION"):
            children_by_parent[element.attrib["ANNOTATION_REF"]].append(element)
        for parent_id, children in children_by_parent.items():
            parent_span = time_spans[parent_id]
            for index, child_id in enumerate(_order_children(children)):
                time_spans[child_id] = parent_span and _divide_span(parent_span, index, len(children))
    return time_spans


def list_ancestors(tier: Element, tiers_by_name: dict[str, Element]) -> list[Element]:
    """Return the tier's parent, its parent's parent, and so on."""
    ancestors: list[Element] = []
    while (parent := tiers_by_name.get(tier.get("PARENT_REF", ""))) is not None and parent not in ancestors:
        ancestors.append(tier := parent)
    return ancestors


def _sort_parents_first(tiers: Sequence[Element]) -> list[Element]:
    tiers_by_name = {tier.attrib["TIER_ID"]: tier for tier in tiers}
    return sorted(tiers, key=lambda tier: len(list_ancestors(tier, tiers_by_name)))


def _interpolate_slots(slot_pairs: Sequence[tuple[str, str]], slot_milliseconds: dict[str, float | None]) -> None:
    """Assign evenly spaced times to the unaligned slots of each annotation chain between two aligned slots."""
    next_slots = dict(slot_pairs)
    for start_slot, slot in slot_pairs:
        start = slot_milliseconds[start_slot]
        unaligned_slots = []
        while start is not None and slot_milliseconds[slot] is None and slot in next_slots:
            unaligned_slots.append(slot)
            slot = next_slots.pop(slot)
        if start is not None and (end := slot_milliseconds[slot]) is not None:
            for position, unaligned_slot in enumerate(unaligned_slots, 1):
                slot_milliseconds[unaligned_slot] = round(start + (end - start) * position / (len(unaligned_slots) + 1))


def _order_children(children: Sequence[Element]) -> list[str]:
    """Return the annotation IDs in the order of PREVIOUS_ANNOTATION, or in document order if that is incomplete."""
    next_ids = {child.get("PREVIOUS_ANNOTATION", ""): child.attrib["ANNOTATION_ID"] for child in children}
    ordered_ids, child_id = [], ""
    while child_id := next_ids.pop(child_id, ""):
        ordered_ids.append(child_id)
    return ordered_ids if len(ordered_ids) == len(children) else [child.attrib["ANNOTATION_ID"] for child in children]


def _divide_span(span: TimeSpan, index: int, child_count: int) -> TimeSpan:
    start, child_duration = span[0], (span[1] - span[0]) / child_count
    return round(start + index * child_duration, 3), round(start + (index + 1) * child_duration, 3)
