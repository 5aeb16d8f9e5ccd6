"""The ways of failing that the LLaMa study found by reading proofs."""

from itertools import groupby

from reasoncheck.checks.proofs.grader import labels
from reasoncheck.checks.proofs.grader.labels import Level, Move
from reasoncheck.checks.proofs.grader.proof import Proof
from reasoncheck.checks.proofs.grader.reading import Reading
from reasoncheck.checks.proofs.logic import Fact, opposite

WRONG_BRANCH = "wrong_branch"
BACKTRACKED = "backtracked"
DIFFERENT_STATEMENT = "different_statement"
RECITED = "recited"
CONTRADICTS_PROOF = "contradicts_proof"
RIGHT_ANSWER_INVALID_PROOF = "right_answer_invalid_proof"
LEAP = "leap"

_RECITAL_SENTENCES = 4
_RECITAL_NEEDLESS = 2


def diagnose(
    reading: Reading, proof: Proof, answer: bool | None, truncated: bool
) -> tuple[str, ...]:
    """`answer` is the reply's True or False, where one was asked for and given."""
    moves = proof.moves
    on_query = [
        position
        for position, move in enumerate(moves)
        if move.statement in (reading.query, opposite(reading.query)) and not move.step.depth
    ]
    branches = [n for n, move in enumerate(moves) if move.step.mistake == labels.WRONG_BRANCH]
    concluded = moves[on_query[-1]].statement == reading.query if on_query else None
    is_right = answer == (reading.conclusion == reading.query)
    found = {
        WRONG_BRANCH: bool(branches),
        BACKTRACKED: bool(branches) and any(_advances(m, reading) for m in moves[branches[0] :]),
        DIFFERENT_STATEMENT: not on_query and not truncated and _ends_elsewhere(moves, reading),
        RECITED: _recites(moves, reading),
        CONTRADICTS_PROOF: None not in (answer, concluded) and answer != concluded,
        RIGHT_ANSWER_INVALID_PROOF: is_right and proof.support.level is Level.INVALID,
        LEAP: _leaps(moves[: on_query[0] + 1], reading)
        if on_query
        else answer is not None and not moves,
    }
    return tuple(name for name, holds in found.items() if holds)


def _is_deduced(move: Move, reading: Reading) -> bool:
    is_new = move.step.label not in (labels.REDUNDANT, labels.ASSUMPTION)
    return is_new and isinstance(move.statement, Fact) and move.statement not in reading.theory


def _advances(move: Move, reading: Reading) -> bool:
    is_strict = move.step.level == Level.STRICT.text
    return is_strict and move.step.label == labels.USEFUL and _is_deduced(move, reading)


def _ends_elsewhere(moves: list[Move], reading: Reading) -> bool:
    deduced = [move for move in moves if _is_deduced(move, reading)]
    return bool(deduced) and not deduced[-1].step.depth


def _recites(moves: list[Move], reading: Reading) -> bool:
    """A run of the context's sentences with nothing deduced, some of them of no use."""

    def is_quoted(move: Move) -> bool:
        return move.statement is not None and move.statement in reading.theory

    runs = ({move.statement for move in run} for quoted, run in groupby(moves, is_quoted) if quoted)
    return any(
        len(run) >= _RECITAL_SENTENCES and len(run - reading.gold) >= _RECITAL_NEEDLESS
        for run in runs
    )


def _leaps(moves: list[Move], reading: Reading) -> bool:
    """Whether the last move comes from nowhere, before any of the gold proof's rules."""
    if moves[-1].step.label not in (labels.NON_ATOMIC, labels.UNSUBSTANTIATED):
        return False
    needed = reading.gold.intersection(reading.theory.rules) or reading.gold
    return needed.isdisjoint(move.statement for move in moves[:-1])
