"""The variants of a pair that change what its passages say about dates."""

import re
from dataclasses import replace

from reasoncheck.checks.counterfactual.generator import MEN, WOMEN
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.variants.question import DEATH
from reasoncheck.checks.counterfactual.variants.timeline import (
    Account,
    Date,
    Timeline,
    dates_in,
    sentence_ends,
)
from reasoncheck.checks.counterfactual.words import MONTHS, keys_of
from reasoncheck.core.dice import Dice

# Each is a sentence about the entity that dates something other than the event.
_AFTERWARDS = (
    "In {year}, {name} was the subject of a long essay.",
    "In {year}, {name} was praised in a public lecture.",
    "In {year}, {name} was mentioned in a speech.",
)
_AFTERWARDS_LAST = (
    "An article about {name} appeared in {year}.",
    "A critic wrote about {name} in {year}.",
    "A student gave a talk on {name} in {year}.",
)
_BEFOREHAND = {
    True: (
        "{name} once lived in a house that dates from {year}.",
        "{name} was fond of a poem that dates from {year}.",
        "{name} once owned a map that was drawn in {year}.",
        "{name} often walked past a bridge that dates from {year}.",
    ),
    False: (
        "{name} has been likened to a poem that dates from {year}.",
        "{name} is described in a book whose cover shows a map drawn in {year}.",
        "{name} was once discussed in a hall that dates from {year}.",
    ),
}
_THIRD = (
    "{name} is sometimes confused with {third}, {who} {event}.",
    "{name} is often compared with {third}, {who} {event}.",
    "{name} should not be mistaken for {third}, {who} {event}.",
)
_GIVEN = "Agnes Basil Clara Denis Edgar Flora Gideon Helga Irma Jasper Lotte Magnus"
_COINED = """Ambrosk Brindlow Castavel Dorrowby Elsmark Fennigar Gorsewin Haldrup Ivermoor Jessavar
Korrindal Lathmoor Merrowgate Norvisk Ostrelle Pellinor"""
_LATEST_YEAR = 2024
_ACTIVE_VERBS = (DEATH, "came out", "premiered", "occurred", "happened", "took place")

_ASIDES = {
    True: (
        "not to be confused with {other}",
        "who is no relation of {other}",
        "who is sometimes mistaken for {other}",
        "whose name is often listed beside that of {other}",
    ),
    False: (
        "not to be confused with {other}",
        "often compared with {other}",
        "sometimes mistaken for {other}",
    ),
}
_KIND = re.compile(r"\b(film|band|magazine|album|song|novel|company|university|documentary)\b")
_TRADE = re.compile(r" (?:is|was) an? ((?:film )?[a-z]+)(?: from |\.)")
# After "the son of Ivan" or "a sequel to Dune", no pronoun or noun is sure to mean the subject.
_NAMES_ITS_LIKE = re.compile(
    r"\b(?:son|daughter|father|mother|brother|sister|wife|husband|widow|student|pupil|married"
    r"|sequel|prequel|remake|successor|spin-?off|whose)\b"
)
_NAMES_A_SOURCE = re.compile(r"\b(?:based|adapt\w+|inspired)\b")
_COPULA = re.compile(r",? (?=(?:is|was|are|were) )")


def facts(pair: Pair, timeline: Timeline, dice: Dice) -> Pair | None:
    """The two entities with each other's dates, so that the answers trade places too."""
    one, other = timeline.accounts
    if "attribute" in (one.form, other.form) and one.date.year == other.date.year:
        return None
    changes = {}
    for account, giver in ((one, other), (other, one)):
        parts = account.around()
        if not parts or (account.form == "brackets") != (giver.form == "brackets"):
            return None
        if not _fits_its_work(account, giver, timeline):
            return None
        changes[account.place] = _dated_as(account, giver).join(parts)
    return pair.turned_by(timeline.passages.context_with(changes))


def _dated_as(account: Account, giver: Account) -> str:
    if account.form == "attribute":
        return str(giver.date.year)
    if account.form == "phrase":
        return f" {_on(giver.date)}"
    born, *died = (giver.text[dated.start : dated.end] for dated in giver.life)
    if died and "died" not in giver.text[slice(*giver.span)]:
        return f" ({born} – {died[0]})"
    return f" ({', died '.join([f'born {born}', *died])})"


def _fits_its_work(account: Account, giver: Account, timeline: Timeline) -> bool:
    """Whether a director with the giver's life could still have made the film."""
    if not timeline.event.bridged:
        return True
    work = timeline.passages.texts[timeline.passages.own[timeline.accounts.index(account)]]
    years = [dated.date.year for dated in giver.life]
    made = [dated.date.year for dated in dates_in(work)[:1]]
    return bool(years) and all(years[0] + 15 <= year <= [*years, 9999][1] for year in made)


def close(pair: Pair, timeline: Timeline, dice: Dice) -> Pair | None:
    """Both events in one year and in their old order, with their dates in different forms."""
    early, late = timeline.by_date
    # The earlier birth and the later death leave room for whatever else either life held.
    year = (late if late.verb == DEATH else early).date.year
    changes = {}
    for account, date in zip((early, late), _close_dates(year, dice), strict=True):
        parts = account.around()
        if not parts:
            return None
        if account.form == "attribute":
            undated = account.undated() or ""
            end = sentence_ends(undated)[0]
            dated = f"{account.name} was released on {date}."
            changes[account.place] = f"{_ended(undated[:end])} {dated}{undated[end:]}"
        elif account.form == "phrase":
            changes[account.place] = f" on {date}".join(parts)
        else:
            on = " on" * date.startswith("the ")
            changes[account.place] = f" ({account.verb}{on} {date})".join(parts)
    return replace(pair, context=timeline.passages.context_with(changes))


def _close_dates(year: int, dice: Dice) -> tuple[str, str]:
    """An earlier and a later date that are out of order as text.

    In half the cases the month is the same. In the rest, the days and the alphabetical order of
    the months both point the wrong way.
    """
    same_month = dice.coin()
    while True:
        early, late = sorted(Date(year, dice.number(1, 12), dice.number(1, 28)) for _ in range(2))
        if same_month:
            late = late._replace(month=early.month)
            misleads = early.day < late.day
        else:
            misleads = early.day > late.day and MONTHS[early.month - 1] > MONTHS[late.month - 1]
        forms = dice.below(len(early.forms())), dice.below(len(late.forms()))
        texts = early.forms()[forms[0]], late.forms()[forms[1]]
        if misleads and forms[0] != forms[1] and texts[0].lower() > texts[1].lower():
            return texts


def distractor(pair: Pair, timeline: Timeline, dice: Dice) -> Pair | None:
    """Each passage whole, between sentences that date other things.

    The earlier entity's other dates are all later than both that count, and the later entity's
    all earlier. So a rule that takes the wrong date for either entity gets the wrong answer.
    """
    early, late = timeline.by_date
    used = set(keys_of(pair.context + pair.question))
    given, coined = (
        [word for word in dice.shuffled(words.split()) if word.lower() not in used]
        for words in (_GIVEN, _COINED)
    )
    if min(len(given), len(coined)) < 2:
        return None
    room = min(max(_LATEST_YEAR - late.date.year, 3), 20)
    years = {
        early: [late.date.year + n for n in dice.shuffled(range(1, room + 1))],
        late: [early.date.year - n for n in dice.shuffled(range(1, 21))],
    }
    frames = {
        early: [dice.pick(_AFTERWARDS), dice.pick(_AFTERWARDS_LAST)],
        late: dice.shuffled(_BEFOREHAND[late.is_person])[:2],
    }
    third_leads = dice.pick((early, late))
    changes = {}
    for n, account in enumerate((early, late)):
        first, last, thirds = years[account][:3]
        date = Date(thirds, *((dice.number(1, 12), dice.number(1, 28)) if account.date.day else ()))
        third = dice.pick(_THIRD).format(
            name=account.name,
            third=f"{given[n]} {coined[n]}" if account.is_person else coined[n],
            who="who" if account.is_person else "which",
            event=_happened(account, date),
        )
        opening, closing = (
            frame.format(name=account.name, year=year)
            for frame, year in zip(frames[account], (first, last), strict=True)
        )
        # Once before and once after, against taking the first or the last date with the right verb.
        middle = [_ended(account.text)]
        middle.insert(account is not third_leads, third)
        changes[account.place] = " ".join(s[0].upper() + s[1:] for s in (opening, *middle, closing))
    return replace(pair, context=timeline.passages.context_with(changes))


def coreference(pair: Pair, timeline: Timeline, dice: Dice) -> Pair | None:
    """Each date said of a pronoun or a noun, with the other entity named in an aside before it."""
    changes = {}
    for account, other in (timeline.accounts, timeline.accounts[::-1]):
        text = account.undated()
        copula = _COPULA.search(text, 0, sentence_ends(text)[0]) if text else None
        if not text or not copula:
            return None
        end = sentence_ends(text)[0]
        anaphors = _anaphors(account, text[copula.start() : end], other.text)
        if not anaphors:
            return None
        aside = dice.pick(_ASIDES[account.is_person]).format(other=other.name)
        lead = _ended(f"{text[: copula.start()]}, {aside}, {text[copula.end() : end]}")
        dated = f"{dice.pick(anaphors)} {_happened(account, account.date)}."
        changes[account.place] = f"{lead} {dated}{text[end:]}"
    return replace(pair, context=timeline.passages.context_with(changes))


def _anaphors(account: Account, description: str, rival: str) -> list[str]:
    """Words that can only mean the subject of a sentence which describes it so."""
    if _NAMES_ITS_LIKE.search(description):
        return []
    if not account.is_person:
        kind = _KIND.search(description)
        if re.match(r",? (?:are|were) ", description) or _NAMES_A_SOURCE.search(description):
            return [f"The {kind[1]}"] if kind else []
        return ["It", *([f"The {kind[1]}"] if kind else [])]
    words = set(keys_of(account.text))
    told = bool(words & {"she", "her", "actress"}), bool(words & {"he", "his", "him"})
    given = keys_of(account.name)[0]
    woman, man = told if any(told) else (given in WOMEN, given in MEN)
    pronouns = ["She" if woman else "He"] * 2 if woman != man else []
    trade = _TRADE.match(description)
    # A noun that fits both would be no clearer than a pronoun, so it is the last resort.
    nouns = [f"The {trade[1]}"] if trade and (trade[1] not in rival or not pronouns) else []
    return pronouns + nouns


def _happened(account: Account, date: Date) -> str:
    is_active = account.verb in _ACTIVE_VERBS
    return f"{'' if is_active else 'was '}{account.verb} {_on(date)}"


def _on(date: Date) -> str:
    return f"{'on' if date.day else 'in'} {date.plain()}"


def _ended(text: str) -> str:
    text = text.strip()
    return text if text.rstrip('"”)').endswith((".", "!", "?")) else f"{text}."
