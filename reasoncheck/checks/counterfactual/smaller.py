"""Sound pairs that are smaller than a given one. A sentence that might decide a pair is kept."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise

from reasoncheck.checks.counterfactual.chains import deciding_links, links_of
from reasoncheck.checks.counterfactual.pair import Pair
from reasoncheck.checks.counterfactual.terms import EARLY, LATE
from reasoncheck.checks.counterfactual.words import PARTICLES, keys_of, name_keys, word_set
from reasoncheck.checks.cuts import cuts
from reasoncheck.core.digest import digest

# A full stop after a short capitalised word may be that of "Jr." or "Prof.", and ends nothing.
_SENTENCE_END = re.compile(
    r"""(?:\b[a-z]{2,}|\w{6}|\d{4}|\))[.!?]["”]?(?= +[A-Z](?![^()]*\)))"""
    r"|\w{3}\.(?= (?:He|She|It|They|His|Her|Its|Their) [a-z])"
)
_CAPITALISED = re.compile(r"\b[^\W\d_a-z]\w*")
_SUBJECT = re.compile(r".*?(?=[(:,]| (?:is|was|are|were) |$)")
_PRONOUNS = word_set("he she it they his her its their this these")
_TIME_WORDS = EARLY | LATE | word_set(
    """born birth died death age aged old century centuries decade decades year years month months
    day days era period dynasty reign ancient medieval during since until ago predates predated
    preceded precedes followed succeeded sequel prequel remake"""
)  # fmt: skip
_ASKS_OF_BIRTH = re.compile(r"\bborn\b|\b[Ww]ho is (?:old|young)er\b")
_GIVES_BIRTH = re.compile(r"\bborn\b(?:[^;()]*? )\d{4}\b|\([^()]*\d{4} ?[-–—][^()]*\d{4}[^()]*\)")


def smaller_pairs(pair: Pair) -> Iterator[Pair]:
    """The shortest passages first. Each has the same questions and answers, and no controls."""
    found = dict(_of_chain(pair) if deciding_links(pair) else _of_passages(pair))
    for context in sorted(found, key=len):
        if len(context) < len(pair.context):
            yield replace(
                pair,
                id=digest(context, pair.question, pair.flipped_question)[:16],
                context=context,
                chain_length=pair.chain_length and found[context],
                controls=(),
                reordered=(),
            )


def _of_chain(pair: Pair) -> Iterator[tuple[str, int]]:
    """Without statements that are off the chain, or with one in place of several that are on it."""
    links, deciding = links_of(pair.context), deciding_links(pair)
    for cut in cuts([link for link in links if link not in deciding]):
        yield " ".join(link.sentence for link in links if link not in cut), len(deciding)
    for run in chain(cuts(deciding), pairwise(deciding)):
        if len(run) > 1:
            joined = f"{run[0].older} is older than {run[-1].younger}."
            kept = (link for link in links if link not in run[1:])
            said = (joined if link == run[0] else link.sentence for link in kept)
            yield " ".join(said), len(deciding) - len(run) + 1


def _of_passages(pair: Pair) -> Iterator[tuple[str, int]]:
    passages = [_sentences(line) for line in pair.context.split("\n")]
    for cut in cuts(_spare(pair, passages)):
        lines = (
            "".join(text for at, text in enumerate(passage) if (line, at) not in cut).strip()
            for line, passage in enumerate(passages)
        )
        yield "\n".join(filter(None, lines)), pair.chain_length


def _sentences(line: str) -> list[str]:
    ends = [0, *(found.end() for found in _SENTENCE_END.finditer(line)), len(line)]
    return [line[start:end] for start, end in pairwise(ends)]


def _spare(pair: Pair, passages: Sequence[list[str]]) -> list[tuple[int, int]]:
    """The line and place of each sentence that cannot bear on the answer."""
    spellings = [
        (set(name_keys(name)) - PARTICLES, set(keys_of(alias)) - PARTICLES)
        for name, alias in pair.spellings
    ]
    lines = [set(keys_of(line)) for line in pair.context.split("\n")]
    # An entity that no passage names in full may be in any of them, under another name.
    if not all(any(s and s <= line for s in both for line in lines) for both in spellings):
        return []
    names = [name | alias for name, alias in spellings]
    subjects = [_subject(passage[0]) for passage in passages]
    needed = _needed(passages, subjects, names[0] | names[1])
    spare = []
    for line, passage in enumerate(passages):
        if line not in needed:
            spare += [(line, at) for at in range(len(passage))]
        elif not (EARLY | LATE).isdisjoint(keys_of(pair.term)):
            others = set().union(*names, *subjects) - subjects[line]
            spare += [(line, at) for at in _asides(passage, others, pair.question)]
    return spare


def _subject(lead: str) -> set[str]:
    """The words of the name that a passage opens with."""
    named = _SUBJECT.match(lead.strip())
    return _names_in(named[0] if named else "") - _PRONOUNS


def _names_in(text: str) -> set[str]:
    return set(keys_of(" ".join(_CAPITALISED.findall(text)))) - PARTICLES


def _needed(passages: Sequence[list[str]], subjects: list[set[str]], names: set[str]) -> set[int]:
    """Passages that name an entity or have no clear subject, and those that they lead to."""
    texts = ["".join(passage) for passage in passages]
    needed = [n for n, text in enumerate(texts) if not subjects[n] or names & set(keys_of(text))]
    for line in needed:
        mentioned = _names_in(texts[line])
        needed += [
            n for n, subject in enumerate(subjects) if n not in needed and subject & mentioned
        ]
    return set(needed)


def _asides(passage: list[str], others: set[str], question: str) -> Iterator[int]:
    """In a comparison of times, the sentences that tell no time and lead to no other passage.

    Once the first sentence has given a birth that is asked about, other times do not count.
    """
    settled = _ASKS_OF_BIRTH.search(question) and _GIVES_BIRTH.search(passage[0])
    leaned_on = False
    for at in reversed(range(1, len(passage))):
        words = set(keys_of(passage[at]))
        tells_time = bool(words & _TIME_WORDS) or any(map(str.isdigit, passage[at]))
        goes_on = not _PRONOUNS.isdisjoint(keys_of(passage[at])[:1])
        # A sentence that brings in a new subject stays while a later one may speak of that.
        if words & others or (tells_time and not settled) or (leaned_on and not goes_on):
            leaned_on = True
        else:
            yield at
