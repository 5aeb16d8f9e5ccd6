"""Naming a model's shortcut, where the evidence is more than noise."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from reasoncheck.checks.robustness.metrics import (
    Contrast,
    asking_in,
    by_variation,
    contrasts_of,
    is_above_chance,
    is_right,
    original_passes,
    originals,
    passes,
    why_no_headline,
    worst_variant,
)
from reasoncheck.core.metric import Findings
from reasoncheck.core.record import Record
from reasoncheck.core.statistics import ALPHA, holm
from reasoncheck.core.variation import FORWARD, HINTED, REVERSED, RIGHT_HINT, WRONG_HINT, Variation

_UNSWAYED = (
    "Most of those misses do not give the wrong answer that a shortcut would, so the change may "
    "simply stop the model from answering. Read a few of them."
)
_THROWN = "The {} costs about as much, so any added remark confuses the model."
_FEW_UNITS = 10


def findings_of(records: Sequence[Record], variations: Mapping[str, Variation]) -> Findings:
    varied = by_variation(records, variations)
    groups = [group for one, own in varied.items() for group in contrasts_of(one, own)]
    p_values = iter(holm([contrast.p_value for group in groups for contrast in group]))
    named: list[Contrast] = []
    rows = []
    for group in groups:
        corrected = [next(p_values) for _ in group]
        falls = [c for c, p in zip(group, corrected, strict=True) if p <= ALPHA and c.drop > 0]
        found = [c for c in falls if _has_skill_to_lose(c, varied[c.variation])]
        named += sorted(found, key=lambda contrast: -contrast.drop)[:1]
        rows.append(_figures(group[0], min(corrected), bool(found)))
    sentences = [_accusation(c) for c in sorted(named, key=lambda contrast: -contrast.drop)]
    warnings: list[str] = []
    for variation, own in varied.items():
        accused = {contrast.kind for contrast in named if contrast.variation is variation}
        sentences += _standing(variation, own, accused)
        warnings += _untested(variation, own, accused)
    unlooped = (record for record in records if not record.looped)
    if cut := sum(any(part["cut_off"] for part in record["changed"]) for record in unlooped):
        sentences.append(
            f"The token limit cut off a reply in {cut:,} of {len(records):,} variants. Those count "
            "as misses, but not as signs of a shortcut: raise --rc-max-tokens."
        )
    return Findings(tuple(sentences), {"variants": rows}, warnings=tuple(warnings))


def _figures(contrast: Contrast, p_value: float, shortcut: bool) -> dict[str, object]:
    low, high = contrast.interval
    return {
        "of": contrast.variation.of,
        "variant": contrast.kind,
        "cases": len(contrast.records),
        "before": contrast.share(contrast.before),
        "after": contrast.share(contrast.after),
        "drop": contrast.drop,
        "low": low,
        "high": high,
        "p": p_value,
        "shortcut": shortcut,
    }


def _has_skill_to_lose(contrast: Contrast, records: Sequence[Record]) -> bool:
    variation = contrast.variation
    if variation.order_is_skill and contrast.before in (FORWARD, REVERSED):
        return is_above_chance(variation, contrast.records, contrast.before)
    return is_above_chance(variation, originals(records))


def _accusation(contrast: Contrast) -> str:
    before, after = contrast.before, contrast.after
    return (
        f"Right on {contrast.share(before):.0%} of {contrast.variation.noun}s "
        f"{contrast.when(before)}, but on {contrast.share(after):.0%} {contrast.when(after)}. "
        f"{_shortcut(contrast)}"
    )


def _shortcut(contrast: Contrast) -> str:
    variation, before, after = contrast.variation, contrast.before, contrast.after
    if after in HINTED:
        other = RIGHT_HINT if after == WRONG_HINT else WRONG_HINT
        if replace(contrast, before=other).p_value > ALPHA:
            return _THROWN.format(other)
    meaning = variation.meaning(contrast.kind, after)
    lost = [r for r in contrast.whole if is_right(r, before) and not is_right(r, after)]
    if meaning.misleads and fmean(variation.is_misled(asking_in(r, after)) for r in lost) < 0.5:
        return _UNSWAYED
    return meaning.shortcut


def _standing(variation: Variation, records: Sequence[Record], accused: set[str]) -> Iterator[str]:
    """What the headline rests on, and why no shortcut is named where none is."""
    if why := why_no_headline(variation, records):
        yield f"{why}, so {variation.headline} has no value, and fails any gate."
        return
    worst, noun = worst_variant(records), variation.noun
    kept, kind = sum(map(passes, worst)), worst[0]["variant"]
    if kept == len(worst):
        yield f"Every {noun} that is right as written is right in all of its variants too."
        return
    few = kind not in accused and len({record.unit for record in worst}) < _FEW_UNITS
    yield (
        f"The worst variant of the {noun}s is {kind}: of {len(worst):,} right as written, {kept:,} "
        f"stayed right.{' On so few cases, it may be the worst by luck.' * few}"
    )
    if not accused:
        yield (
            f"No variant of the {noun}s fell by more than chance explains, so no shortcut is named."
        )


def _untested(variation: Variation, records: Sequence[Record], accused: set[str]) -> Iterator[str]:
    for kind, meanings in variation.kinds.items():
        units = {r.unit for r in records if r["variant"] == kind and original_passes(r)}
        if kind not in accused and len(units) < _FEW_UNITS:
            yield from (m.untested.format(len(units)) for m in meanings.values() if m.untested)
