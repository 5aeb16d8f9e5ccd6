"""Reading a whole reply: its sentences, its final answer, and whether it was cut off."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from reasoncheck.checks.proofs.language import cues
from reasoncheck.checks.proofs.language.answers import is_lone_letter, spelled_out, without_menu
from reasoncheck.checks.proofs.language.claims import MAX_SENTENCE, Claim, Meaning, Role, meaning_of
from reasoncheck.checks.proofs.language.cues import Reach, words_of
from reasoncheck.checks.proofs.language.sentences import Sentence, sentences_of
from reasoncheck.checks.proofs.language.words import GRAMMAR, Lexicon, tokens_of
from reasoncheck.checks.proofs.logic import Fact, Rule, Statement, opposite
from reasoncheck.replies.final import final_mark, wavers
from reasoncheck.replies.loops import without_repeats
from reasoncheck.replies.marked import own_turn
from reasoncheck.replies.stance import Cue
from reasoncheck.replies.thinking import with_working, without_thinking

_JUDGEMENT = re.compile(r"is (?:\w+ )?(?i:true|false)\b")
_names_reason = Cue(
    r"^(?:reason|justification) :|^(?:this|that) (?:is because|follows (?:from|because|since|by))"
)
_subordinates = Cue(r"^(?:because|since)")


def _rejoined(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Mends a sentence that a quotation splits, as in: The statement "Max is cold." is false."""
    whole: list[Sentence] = []
    for sentence in sentences:
        if whole and len(whole[-1].text) < MAX_SENTENCE and _JUDGEMENT.match(sentence.text):
            text, after_blank_line, _ = whole.pop()
            sentence = Sentence(f"{text} {sentence.text}", after_blank_line, sentence.finished)
        whole.append(sentence)
    return whole


def _under_heading(meaning: Meaning, heading: str, query: Fact) -> Meaning:
    """`heading` is the commentary just before, which may name a case or introduce the query."""
    if not meaning.claims or meaning.claims[0].role is not Role.ASSERTS:
        return meaning
    first, *rest = meaning.claims
    words = tokens_of(heading)
    if cues.names_case(words):
        return replace(meaning, claims=[first._replace(role=Role.TAKES_CASE), *rest])
    introduces = cues.restates(words) or cues.poses(words) or cues.asks(words)
    if introduces and first.statement == query and not rest and not heading.endswith("."):
        return replace(meaning, claims=[first._replace(role=Role.JUDGES)])
    return meaning


def _with_reason(claimed: Meaning, text: str, reason: Meaning) -> Meaning | None:
    """Both as one, premises first, if the second sentence only gives the first one's reason."""
    if claimed.unreadable or reason.unreadable or reason.retractions or not reason.claims:
        return None
    *earlier, claim = claimed.claims
    if claim.role is not Role.ASSERTS or isinstance(claim.statement, Rule):
        return None
    if any(premise.role not in (Role.ASSERTS, Role.QUOTES) for premise in reason.claims):
        return None
    words, last = tokens_of(text), reason.claims[-1]
    concludes = last.role is Role.ASSERTS and isinstance(last.statement, Fact)
    is_aside = text.startswith("(") and isinstance(last.statement, Rule)
    is_clause = _subordinates(words) and not concludes and "," not in words
    if not (_names_reason(words) or is_aside or is_clause):
        return None
    premises = [premise._replace(role=Role.QUOTES) for premise in reason.claims]
    return replace(claimed, claims=[*earlier, *premises, claim], goals=claimed.goals + reason.goals)


# The prompt asks for this ending, so it counts as a marked answer.
_ENDS_IN_VERDICT = re.compile(r"[.\n]\W*(?i:true|false)\W*$")
_QUESTION_LABEL = re.compile(r"(?<![A-Za-z])Q:")
# A short question is one that the reply puts to itself.
_NEXT_EXERCISE = re.compile(rf"{_QUESTION_LABEL.pattern}(?![^.?\n]{{0,200}}\?)")


class ProofLine(NamedTuple):
    """A sentence that claims something, or cannot be read."""

    text: str
    meaning: Meaning
    after_blank_line: bool

    @property
    def claims(self) -> list[Claim]:
        return self.meaning.claims

    def claiming(self, claims: list[Claim]) -> "ProofLine":
        return self._replace(meaning=replace(self.meaning, claims=claims))


@dataclass(frozen=True)
class WrittenProof:
    """`denial` is a sentence that calls the query's statement false."""

    lines: list[ProofLine]
    answer: bool | None
    cut_off: bool
    denial: str = ""


def read_reply(
    text: str,
    finish: str | None,
    lexicon: Lexicon,
    query: Fact,
    options: Mapping[str, str] | None = None,
) -> WrittenProof:
    """Thinking, commentary, repeats, a fragment at the cut and any next exercise are left out.

    Where only a bare answer follows working such as a `<reasoning>` block, that is the proof.
    `options` gives the meaning of each letter, where the question was a multiple choice.
    """
    visible, still_thinking = without_thinking(text, finish)
    own = _own_exercise(visible, query)
    finish = finish if own == visible else "stop"
    read = partial(_read, lexicon=lexicon, query=query, options=options or {})
    proof = read(own, finish)
    if wavers(own, lambda sentence: read(sentence, "stop").answer):
        proof = replace(proof, answer=None)
    elif (mark := final_mark(own)) and not _ENDS_IN_VERDICT.search(own[mark.end :][-20:]):
        marked = read(f"Answer: {mark.text}", "stop")
        proof = proof if marked.answer is None else replace(proof, answer=marked.answer)
    stated = {claim.statement for line in proof.lines for claim in line.claims}
    is_bare = stated <= {query, opposite(query), None}
    if is_bare and (working := with_working(text, finish).answer) != visible:
        proof = replace(proof, lines=read(_own_exercise(working, query), finish).lines)
    return replace(proof, cut_off=True) if still_thinking and finish is None else proof


def _own_exercise(text: str, query: Fact) -> str:
    """A base model goes on to invent the next exercise, where a chat model restates this one."""
    text = own_turn(text)
    begun = re.search(rf"(?i)\b(?:{re.escape(query.subject)}|true|false)\b", text)
    following = _NEXT_EXERCISE.search(text, begun.end()) if begun else None
    return text[: following.start()] if following else text


def _read(
    text: str, finish: str | None, lexicon: Lexicon, query: Fact, options: Mapping[str, str]
) -> WrittenProof:
    own = _QUESTION_LABEL.sub("Question:", without_repeats(text))
    cut_off = finish == "length"
    lines: list[ProofLine] = []
    answers: dict[bool, bool | None] = {}
    topic, blank, heading = query.subject, False, ""
    steps_before_answer, imagining, denial = 0, False, ""
    goals: list[Statement] = []
    for written, sentence in _with_letters_read(own, options):
        blank = blank or sentence.after_blank_line
        meaning = _under_heading(meaning_of(sentence.text, lexicon, query, topic), heading, query)
        if _is_fragment(sentence, meaning, finish, lexicon):
            cut_off = True
            break
        imagining = _weigh(meaning, query, imagining)
        if lines:
            _look_back(lines[-1], meaning, heading, query, lexicon)
        if any(claim[:2] == (Role.JUDGES, opposite(query)) for claim in meaning.claims):
            denial = written
        heading = sentence.text
        goals += meaning.goals
        if meaning.claims or meaning.unreadable:
            meaning.goals, goals = goals, []
            _add(lines, ProofLine(written, meaning, blank))
            blank, heading = False, ""
            # "This is true" in the midst of a proof was about a step.
            if steps_before_answer:
                answers.pop(False, None)
        if meaning.answer:
            if meaning.answer.value is None:
                answers.clear()
            answers[meaning.answer.explicit] = meaning.answer.value
            steps_before_answer = len(lines)
        for claim in meaning.claims:
            topic = claim.statement.subject if isinstance(claim.statement, Fact) else topic
    answer = answers.get(True, answers.get(False))
    return WrittenProof(_without_early_verdicts(lines, query), answer, cut_off, denial)


def _with_letters_read(text: str, options: Mapping[str, str]) -> Iterator[tuple[str, Sentence]]:
    """Each sentence as it is written, and with any option that it chooses by letter in words."""
    text, listed = without_menu(text)
    sentences = _rejoined(sentences_of(text))
    # Several letters that stand alone are the labels of a list.
    is_list = sum(is_lone_letter(sentence.text) for sentence in sentences[:-1]) > 1
    for sentence in sentences:
        may_be_lone = sentence is sentences[-1] or not is_list
        read = spelled_out(sentence.text, options or listed, may_be_lone=may_be_lone)
        yield sentence.text, sentence._replace(text=read)


def _weigh(meaning: Meaning, query: Fact, imagining: bool) -> bool:
    """Loosen what is imagined, or is restated only to be judged. True if imagining goes on."""
    is_imagined = imagining and meaning.goes_on
    is_judged = meaning.answer is not None and meaning.answer.value is False
    meaning.claims = [
        claim._replace(firm=False)
        if is_imagined or claim.role is Role.JUDGES or (is_judged and claim.statement == query)
        else claim
        for claim in meaning.claims
    ]
    states_fact = any(isinstance(claim.statement, Fact) for claim in meaning.claims)
    supposes = meaning.imagines or any(claim.role is Role.ASSUMES for claim in meaning.claims)
    return supposes or is_imagined or (imagining and not states_fact)


def _look_back(
    line: ProofLine, meaning: Meaning, heading: str, query: Fact, lexicon: Lexicon
) -> None:
    """Note in the last line what the next sentence says of it. `heading` is any between them."""
    claims, asked = line.claims, tokens_of(heading) if heading.endswith("?") else []
    is_judged = meaning.answer is not None and meaning.answer.value is False
    restates = claims and claims[-1].statement == query and not cues.turns(tokens_of(line.text)[:1])
    if is_judged and restates and (not heading or heading.endswith((":", "?"))):
        claims[-1] = claims[-1]._replace(firm=False)
    # "No" after a question about the problem answers that question.
    if any(lexicon.knows(word) for word in asked):
        meaning.retractions = [
            item._replace(reach=Reach.NAMED, words=words_of(asked))
            if item.reach is Reach.LAST
            else item
            for item in meaning.retractions
        ]
    # After "Perhaps Max is cold" or "True", it is that which is wrong, and not the step before it.
    between = tokens_of(heading) if meaning.retractions else []
    if any(lexicon.knows(word) or word in ("true", "false") for word in between):
        meaning.retractions = [item._replace(outright=False) for item in meaning.retractions]
    if not (meaning.claims or meaning.unreadable):
        line.meaning.retractions += [item._replace(leads=False) for item in meaning.retractions]


def _add(lines: list[ProofLine], line: ProofLine) -> None:
    """A reason that stands after its claim joins that claim's line."""
    if lines and len(lines[-1].text) < MAX_SENTENCE:
        text, claimed, blank = lines[-1]
        if both := _with_reason(claimed, line.text, line.meaning):
            lines[-1] = ProofLine(f"{text} {line.text}", both, blank)
            return
    lines.append(line)


def _without_early_verdicts(lines: list[ProofLine], query: Fact) -> list[ProofLine]:
    """A reply may announce that the statement is false before it proves so. That is no step."""
    kept = []
    comes_later = False
    for line in reversed(lines):
        claims = [c for c in line.claims if not (comes_later and c.role is Role.JUDGES)]
        comes_later |= any(claim.statement in (query, opposite(query)) for claim in claims)
        if claims or line.meaning.unreadable:
            kept.append(line.claiming(claims))
    return kept[::-1]


def _is_fragment(
    sentence: Sentence, meaning: Meaning, finish: str | None, lexicon: Lexicon
) -> bool:
    if sentence.finished or finish == "stop":
        return False
    words = tokens_of(sentence.text)
    if meaning.answer and words[-1:] in (["true"], ["false"]):
        return False
    if finish == "length":
        return True
    # A log does not say why a reply ended, so its last word has to tell.
    if not words or meaning.answer or not (meaning.claims or meaning.unreadable):
        return False
    begun = any(lexicon.has(word) or word in GRAMMAR for word in words)
    if meaning.unreadable:
        return begun or lexicon.has_word_starting(words[-1])
    return not lexicon.knows(words[-1]) and (
        words[-1] in ("and", "or", ",") or lexicon.has_word_starting(words[-1])
    )
