"""Sound problems that are smaller than a given one: in sentences, and in hops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from reasoncheck.checks.cuts import cuts
from reasoncheck.checks.proofs.grader.reading import Reading, read_problem, sound_reading
from reasoncheck.checks.proofs.language.sentences import sentences_of
from reasoncheck.checks.proofs.language.writer import Writer
from reasoncheck.checks.proofs.logic import Atom, Fact, Rule, Statement, opposite
from reasoncheck.checks.proofs.options import PROVE
from reasoncheck.checks.proofs.problem import Problem, text_id


class _Wording(NamedTuple):
    """A sentence, as it is written. A step such as "Assume ..." has no `statement`."""

    text: str
    statement: Statement | None


class _Sketch(NamedTuple):
    context: Sequence[_Wording]
    proof: Sequence[_Wording]
    query: str


def smaller_problems(problem: Problem) -> Iterator[Problem]:
    """The shortest contexts first. Each keeps the answer and the shots, and has no twin."""
    reading = read_problem(*problem.content)
    context, proof = (_read(text, reading) for text in (problem.context, problem.gold_proof))
    whole = _Sketch(context, proof, problem.query)
    spare = [said for said in context if said.statement not in reading.gold]
    pruned = (
        whole._replace(context=[said for said in context if said not in cut])
        for cut in map(set, cuts(spare))
    )
    seen = {text_id(problem.context, problem.query)}
    sketches = [*pruned, *_shortened(whole, reading, problem)]
    for sketch in sorted(sketches, key=lambda sketch: len(sketch.context)):
        if len(sketch.context) < len(context) and (found := _checked(sketch, problem, seen)):
            yield found


def _read(text: str, reading: Reading) -> list[_Wording]:
    said = []
    for sentence in sentences_of(text):
        # A proof by cases ends in "Since Kit is a dimpus or a gompus, Kit is a felpus."
        claim = sentence.text.rpartition(", ")[2] if sentence.text[:6] == "Since " else None
        statement = reading.statement_in(claim or sentence.text)
        written = sentence.text + "." * sentence.text[-1].isalnum()
        said.append(_Wording("\n\n" * sentence.after_blank_line + written, statement))
    return said


def _shortened(whole: _Sketch, reading: Reading, problem: Problem) -> Iterator[_Sketch]:
    """The proof begun later, ended sooner, or with one rule in place of several."""
    writer, proof = Writer(reading.lexicon.nouns), whole.proof
    stages = [
        (at, said.statement)
        for at, said in enumerate(proof)
        if isinstance(said.statement, Fact) and isinstance(said.statement.predicate, Atom)
    ]
    for at, fact in stages:
        # Either cut would leave a problem whose context states the answer.
        if fact == reading.conclusion or fact in reading.theory.facts:
            continue
        stated = _Wording(f"{writer.fact(fact)}.", fact)
        yield _with_proof(whole, [stated, *proof[at + 1 :]], stated)
        asked = writer.fact(fact if problem.answer == "True" else opposite(fact))
        query = f"{'Prove' if problem.form == PROVE else 'True or false'}: {asked}."
        yield _with_proof(whole, proof[: at + 1])._replace(query=query)
    hops = list(pairwise(stages))
    for run in (*cuts(hops), *pairwise(hops)):
        ((start, source), _), (_, (end, target)) = run[0], run[-1]
        rule = Rule(source.predicate, target.predicate)
        joined = _Wording(f"{writer.rule(rule)}.", rule)
        reached = _Wording(f"{writer.fact(target)}.", target)
        yield _with_proof(whole, [*proof[: start + 1], joined, reached, *proof[end + 1 :]], joined)


def _with_proof(whole: _Sketch, proof: Sequence[_Wording], *new: _Wording) -> _Sketch:
    """What only the old proof used leaves the context, and `new` takes the first such place."""
    unused = {said.statement for said in whole.proof} - {said.statement for said in proof}
    context = [said for said in whole.context if said.statement not in unused]
    at = next((n for n, said in enumerate(whole.context) if said.statement in unused), 0)
    stated = {said.statement for said in context}
    context[at:at] = [said for said in new if said.statement not in stated]
    return _Sketch(context, proof, whole.query)


def _checked(sketch: _Sketch, problem: Problem, seen: set[str]) -> Problem | None:
    """The problem, if it is new, holds, and has no fault that the old one lacked."""
    context, proof = (
        " ".join(said.text for said in part).replace(" \n", "\n").strip() for part in sketch[:2]
    )
    name = text_id(context, sketch.query)
    reading = name not in seen and sound_reading((context, sketch.query, proof, problem.answer))
    if not reading or not set(reading.flags) <= set(problem.flags):
        return None
    seen.add(name)
    return replace(
        problem,
        id=name,
        context=context,
        query=sketch.query,
        gold_proof=proof,
        hops=reading.hops,
        rule=reading.rule,
        unit=name,
        twin=None,
        flags=reading.flags,
        shot_set=None,
        trial=None,
    )
