"""A problem as the grader understands it, checked against its own gold proof."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from reasoncheck.checks.proofs import options as names
from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Exercise, Level
from reasoncheck.checks.proofs.grader.proof import Proof, grade_proof
from reasoncheck.checks.proofs.grader.prover import Prover
from reasoncheck.checks.proofs.language.claims import MAX_SENTENCE
from reasoncheck.checks.proofs.language.grammar import clauses_of
from reasoncheck.checks.proofs.language.reply import read_reply
from reasoncheck.checks.proofs.language.sentences import sentences_of
from reasoncheck.checks.proofs.language.words import Lexicon, Survey, tokens_of
from reasoncheck.checks.proofs.language.writer import Writer
from reasoncheck.checks.proofs.logic import Fact, Statement, Theory, TooHardError, opposite

_QUERY = re.compile(r"\s*(true or false|prove)\s*[:?]\s*(.*)", re.IGNORECASE | re.DOTALL)


class UnsoundError(Exception):
    """A problem cannot be read, or does not hold. The message gives the cause and the remedy."""


def split_query(query: str) -> tuple[bool, str]:
    """Whether it asks for a proof alone, and the statement that it is about."""
    match = _QUERY.fullmatch(query)
    if match is None:
        raise UnsoundError(
            f'the query "{query[:80]}" has no known form. '
            'Begin it with "True or false:" or "Prove:".'
        )
    return match[1].lower() == "prove", match[2].strip()


def lexicons(sentences: Sequence[str]) -> list[Lexicon]:
    """The ways to take these sentences' words, likeliest first.

    "Prime number" is one concept and "cold wumpus" is two, and only a problem's gold proof can
    tell which kind it has. A problem that says "and" or "or" anywhere has the second kind.
    """
    survey = Survey()
    statements = [read_premise(sentence, survey) for sentence in sentences]
    names = {item.subject for item in statements if isinstance(item, Fact)}
    phrases = survey.noun_phrases | survey.other_phrases
    if both := sorted(names.intersection(word for phrase in phrases for word in phrase)):
        raise UnsoundError(
            f'"{both[0][:40]}" reads both as an individual and as a concept. '
            "Rename one, and give each individual sentences of its own."
        )
    ways = [False]
    if any(len(phrase) > 1 for phrase in survey.noun_phrases):
        joins = any({"and", "or"}.intersection(tokens_of(sentence)) for sentence in sentences)
        ways = [False, True] if joins else [True, False]
    return [Lexicon(names, survey.noun_phrases, survey.other_phrases, way) for way in ways]


def read_premise(sentence: str, lexicon: Lexicon) -> Statement:
    """A sentence of a context or a query. Unlike in a reply, every word must be understood."""
    tokens = tokens_of(sentence) if len(sentence) <= MAX_SENTENCE else []
    clauses, tail = clauses_of(tokens, lexicon)
    # "The wumpus is cold" is a rule in a loose reply, but may be about one wumpus in a context.
    if len(clauses) != 1 or clauses[0].lead or clauses[0].side or tail or tokens[0] == "the":
        raise UnsoundError(
            f'the sentence "{sentence[:120]}" cannot be read. Write one fact or rule, '
            'as in "Max is a wumpus." or "Every wumpus is not cold."'
        )
    return clauses[0].statement


INCONSISTENT_CONTEXT = "inconsistent_context"
LOOSE_GOLD = "loose_gold"

MAX_CONTEXT_SENTENCES = 5000


@dataclass(frozen=True)
class Reading(Exercise):
    """`conclusion` is the query's statement if the answer is True, and its opposite if not."""

    query: Fact
    gold_proof: Proof

    def statement_in(self, sentence: str) -> Statement | None:
        """What a sentence would say as a premise, if it can be read as one."""
        try:
            return read_premise(sentence, self.lexicon)
        except UnsoundError:
            return None

    @property
    def flags(self) -> tuple[str, ...]:
        raised = {
            INCONSISTENT_CONTEXT: not self.theory.consistent,
            LOOSE_GOLD: self.gold_proof.support.level is not Level.STRICT,
        }
        return tuple(flag for flag, is_raised in raised.items() if is_raised)

    @property
    def hops(self) -> int:
        if self.gold_proof.support.level is Level.STRICT:
            return max(1, self.gold_proof.support.hops)
        return max(1, len(self.gold.intersection(self.theory.rules)))

    @property
    def rule(self) -> str:
        used = self.gold_proof.support.inferences - {names.MODUS_PONENS}
        # PrOntoQA's proofs by contradiction widen each assumption, and join what they refute.
        if names.CONTRADICTION in used and names.OR_INTRO in used:
            used -= {names.OR_INTRO, names.AND_INTRO}
        return names.COMPOSED if len(used) > 1 else min(used, default=names.MODUS_PONENS)


@lru_cache(maxsize=64)
def read_problem(context: str, query: str, gold_proof: str, answer: str) -> Reading:
    """Raises `UnsoundError` unless it can be read, and its gold proof establishes its answer."""
    readings = []
    for reading in _readings(context, query, gold_proof, answer):
        readings.append(reading)
        if reading.gold_proof.support.level is Level.STRICT:
            break
    best = max(readings, key=lambda reading: reading.gold_proof.support.level)
    _check(best, answer)
    return best


def sound_reading(problem: Sequence[str]) -> Reading | None:
    """As `read_problem`, of a problem's `content`, but None for one that does not hold."""
    try:
        return read_problem(*problem)
    except UnsoundError:
        return None


def worked_proof(context: str, query: str, answer: str) -> str:
    """A strict gold proof for a problem that has none. Raises `UnsoundError`."""
    for reading in _readings(context, query, "", answer):
        if proof := Prover(reading.theory, Writer(reading.lexicon.nouns)).prove(reading.conclusion):
            return proof
    _check_answer(reading, answer)
    raise UnsoundError(
        f'it has no gold proof, and none was found for the answer {answer}. Add a "gold_proof".'
    )


def _readings(context: str, query: str, gold_proof: str, answer: str) -> Iterator[Reading]:
    """One for each way of taking the problem's words."""
    prove, asked = split_query(query)
    if prove and answer != "True":
        raise UnsoundError('what is to be proved is true. Set "answer" to "True", or leave it out.')
    sentences = [sentence.text for sentence in sentences_of(context)]
    if not 0 < len(sentences) <= MAX_CONTEXT_SENTENCES:
        raise UnsoundError(
            f"the context has {len(sentences):,} sentences. Give 1 to {MAX_CONTEXT_SENTENCES:,}."
        )
    for lexicon in lexicons([*sentences, asked]):
        fact = read_premise(asked, lexicon)
        if not isinstance(fact, Fact):
            raise UnsoundError(f'the query "{asked[:80]}" is a rule. Ask about one individual.')
        try:
            theory = Theory({read_premise(sentence, lexicon): sentence for sentence in sentences})
        except TooHardError:
            raise UnsoundError("the context has too many cases to check. Simplify it.") from None
        lines = read_reply(gold_proof, "stop", lexicon, fact).lines
        gold = frozenset(filter(None, (claim.statement for line in lines for claim in line.claims)))
        exercise = Exercise(theory, lexicon, gold, fact if answer == "True" else opposite(fact))
        yield Reading(**vars(exercise), query=fact, gold_proof=grade_proof(lines, exercise))


def _check(reading: Reading, answer: str) -> None:
    for step in reading.gold_proof.steps:
        if step.mistake == labels.INVALID:
            raise UnsoundError(
                f'the gold proof does not hold at "{step.text[:120]}": {step.reason}. '
                "Correct the proof or the context."
            )
    if reading.gold_proof.support.level is Level.INVALID:
        _check_answer(reading, answer)
        raise UnsoundError(
            "the gold proof never states its conclusion outside an assumption. Complete it."
        )


def _check_answer(reading: Reading, answer: str) -> None:
    if reading.theory.entails(opposite(reading.conclusion)):
        raise UnsoundError(
            f"the answer is given as {answer}, but the opposite follows. Correct it."
        )
