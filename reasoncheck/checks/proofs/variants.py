"""The variants of a problem. Each is read back by the grader, and kept only if it says the same."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import ClassVar

from reasoncheck.checks.proofs import logic
from reasoncheck.checks.proofs.generator.recipe import changes_in
from reasoncheck.checks.proofs.grader.reading import Reading, read_premise, sound_reading
from reasoncheck.checks.proofs.language.sentences import sentences_of
from reasoncheck.checks.proofs.language.words import plural
from reasoncheck.checks.proofs.language.writer import Writer
from reasoncheck.checks.proofs.options import PROVE, ProofOptions
from reasoncheck.checks.proofs.problem import Problem
from reasoncheck.core.dice import Dice
from reasoncheck.core.record import Record
from reasoncheck.core.request import Generate, Request
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings
from reasoncheck.core.variation import (
    CHANGED,
    FORWARD,
    HINTED,
    REVERSED,
    Asking,
    Meaning,
    Variation,
    hinted,
)

_KINDS = {
    "order": {
        FORWARD: Meaning(
            "when the premises are in the proof's order", "It reads the premises only backwards."
        ),
        REVERSED: Meaning(
            "when the premises are in reverse order", "It reads the premises only forwards."
        ),
    },
    "hint": HINTED,
    "rename": {
        CHANGED: Meaning(
            "when the concepts and individuals have other names",
            'It needs familiar names, such as concepts that end in "-pus", to follow the rules.',
        )
    },
    "paraphrase": {
        CHANGED: Meaning(
            "when the rules are worded another way",
            "It matches the form of a sentence, not its meaning.",
        )
    },
}

_INDIVIDUALS = """Amara Boris Chiara Darius Elena Farid Greta Hamid Ingrid Jorge Keiko Lars Mateo
Nadia Omar Priya Ravi Sanna Tariq Ulla Vikram Wanda Yusuf Zelda"""
# Every concept of a problem takes one ending, as PrOntoQA's do, so that none stands out.
_ENDINGS = "et oid ling on ik"
_ONSETS = "bl dr fr gl gr kl kr pl sk sm sn sp thr tw v z"
_RIMES = "av az ax eb ev ez ib iv ix ov oz ox uv uz ux"
_SYLLABLES = "a i o"

_SENTENCE = re.compile(r"[^.\s][^.\n]*\.")
_RULES = (
    "If something is {one}, then it is {then}.",
    "If something is {one}, it is {then}.",
    "Anything that is {one} is {then}.",
    "Whatever is {one} is {then}.",
)
# "All wumpuses are not cold" can be read as "not all", so a denial has a form of its own.
_AFFIRMING = ("All {many} are {all_then}.", "Any {noun} is {then}.")
_DENYING = ("No {noun} is {denied}.", "No {many} are {all_denied}.")


class ProblemVariation(Variation):
    kinds = _KINDS
    short_names: ClassVar = {"proofs": ("problem", "proofs")}
    samples: ClassVar = {"smoke": 2, "hard": 60}
    # Shuffled premises already defeat a model that needs them in order.
    order_is_skill = True

    def uses_suite(self, settings: Settings) -> bool:
        options = settings.of(ProofOptions)
        return not options.proofs and not changes_in(options)

    def questions(self, case: Problem) -> tuple[str, ...]:
        return (case.query,)

    def requests(self, asking: Asking, original: Problem, settings: Settings) -> Sequence[Request]:
        case = replace(asking.case, query=asking.asked[0]) if asking.asked else asking.case
        # The gold proof decides the shots, which stay, and the token limit, which may only grow.
        own, kept = (
            self.check.requests(replace(case, gold_proof=proof), settings)[0]
            for proof in (case.gold_proof, original.gold_proof)
        )
        assert isinstance(own, Generate)
        assert isinstance(kept, Generate)
        return [replace(kept, max_tokens=max(own.max_tokens, kept.max_tokens))]

    def is_cut_off(self, graded: Json) -> bool:
        return bool(graded["truncated"])

    def is_misled(self, graded: Json) -> bool:
        return graded["given_answer"] is not None and not graded["answer_correct"]

    def chance(self, originals: Sequence[Record]) -> float:
        """A random walk gets all of the problems that have no fork, which would fault any model."""
        return min(super().chance(originals), 0.5)


def problem_variants(problem: Problem) -> dict[str, tuple[Asking, ...]]:
    """Those that can be made soundly. Twins get the same wordings and the same new names."""
    if not (reading := sound_reading(problem.content)):
        return {}
    makers = {"order": _order, "hint": _hint, "rename": _rename, "paraphrase": _paraphrase}
    made = {kind: make(problem, reading, Dice(kind, problem.unit)) for kind, make in makers.items()}
    return {kind: askings for kind, askings in made.items() if askings}


def _hint(problem: Problem, reading: Reading, dice: Dice) -> tuple[Asking, ...]:
    if problem.form == PROVE:
        return ()
    hints = hinted([problem.query], [problem.answer], [str(problem.answer != "True")], dice, ".")
    return tuple(Asking(role, problem, asked) for role, asked in hints.items())


def _order(problem: Problem, reading: Reading, dice: Dice) -> tuple[Asking, ...]:
    """The premises that the proof uses, among the others or else together. The others stay put."""
    premises = _premises(problem, reading)
    steps = dict.fromkeys(move.statement for move in reading.gold_proof.moves)
    used = [at for step in steps for at, (_, said) in enumerate(premises) if said == step]
    if len(used) < 2:
        return ()
    others = [at for at in range(len(premises)) if at not in used]
    start = dice.number(0, len(others))
    places = sorted(used) if dice.coin() else range(start, start + len(used))
    askings = []
    for role, order in ((FORWARD, used), (REVERSED, used[::-1])):
        arranged = list(others)
        for place, at in zip(places, order, strict=True):
            arranged.insert(place, at)
        changed = replace(problem, context=" ".join(premises[at][0] for at in arranged))
        if not _says_the_same(changed, reading, {}):
            return ()
        askings.append(Asking(role, changed))
    return tuple(askings)


def _rename(problem: Problem, reading: Reading, dice: Dice) -> tuple[Asking, ...]:
    whole = " ".join(problem.content).lower()
    statements = (*reading.theory.sentences, reading.query)
    said = {atom.name for statement in statements for atom in logic.atoms_in(statement)}
    nouns, individuals = sorted(said & reading.lexicon.nouns), sorted(reading.lexicon.names)
    ending = dice.word(_ENDINGS)
    stems = dice.shuffled(map("".join, product(_ONSETS.split(), _RIMES.split())))
    coined = [stem + ending for stem in stems]
    coined += [f"{stem}{vowel}n{ending}" for vowel in _SYLLABLES.split() for stem in stems]
    concepts = [word for word in coined if word not in whole]
    names = [name for name in dice.shuffled(_INDIVIDUALS.split()) if name.lower() not in whole]
    if not nouns or len(concepts) < len(nouns) or len(names) < len(individuals):
        return ()
    new = dict(zip(nouns, concepts, strict=False)) | dict(zip(individuals, names, strict=False))
    plurals = {plural(noun): plural(new[noun]) for noun in nouns}
    words = "|".join(map(re.escape, sorted(new | plurals, key=len, reverse=True)))
    pattern = re.compile(rf"(?:\b(an?) )?(?<![\w-])({words})(?![\w-])", re.IGNORECASE)

    def renamed(found: re.Match[str]) -> str:
        old, before = found[2].lower(), found.string[: found.start()].rstrip()
        # "Sheep" is its own plural, which only an article or a word such as "every" rules out.
        is_one = found[1] or re.search(r"\b(?:every|each|any|no)$", before[-6:], re.IGNORECASE)
        word = new[old] if old not in plurals or (old in new and is_one) else plurals[old]
        if found[1]:
            return f"{found[1][0]} {word}"
        return word.capitalize() if not before or before[-1] in ".:" else word

    context, query, proof = (pattern.sub(renamed, text) for text in problem.content[:3])
    changed = replace(problem, context=context, query=query, gold_proof=proof)
    meanings = {old: word.lower() for old, word in new.items()}
    return (Asking(CHANGED, changed),) if _says_the_same(changed, reading, meanings) else ()


def _paraphrase(problem: Problem, reading: Reading, dice: Dice) -> tuple[Asking, ...]:
    premises = _premises(problem, reading)
    # In an order of their own, since twins may list their rules differently.
    rules = sorted({said for _, said in premises if isinstance(said, logic.Rule)}, key=repr)
    worded: dict[logic.Statement, str] = {}
    for rule in rules:
        old = reading.theory.sentences[rule]
        for text in dice.shuffled(_wordings(rule, reading)):
            if text != old and reading.statement_in(text) == rule:
                worded[rule] = text
                break
    if not reading.gold.intersection(worded):
        return ()
    by_text = {text: worded[said] for text, said in premises if said in worded}
    proof = _SENTENCE.sub(lambda found: by_text.get(found[0], found[0]), problem.gold_proof)
    context = " ".join(worded.get(said, text) for text, said in premises)
    changed = replace(problem, context=context, gold_proof=proof)
    return (Asking(CHANGED, changed),) if _says_the_same(changed, reading, {}) else ()


def _wordings(rule: logic.Rule, reading: Reading) -> list[str]:
    writer = Writer(reading.lexicon.nouns)
    condition, consequence = rule
    fields = {"one": writer.predicate(condition), "then": writer.predicate(consequence)}
    forms: tuple[str, ...] = _RULES
    if isinstance(condition, logic.Atom) and condition.positive and fields["one"] != condition.name:
        denials = [not atom.positive for atom in logic.atoms(consequence)]
        forms += _DENYING if denials == [True] else () if any(denials) else _AFFIRMING
        fields |= {
            "noun": condition.name,
            "many": plural(condition.name),
            "all_then": writer.predicate(consequence, many=True),
            "denied": writer.predicate(logic.negate(consequence)),
            "all_denied": writer.predicate(logic.negate(consequence), many=True),
        }
    return [form.format(**fields) for form in forms]


def _premises(problem: Problem, reading: Reading) -> list[tuple[str, logic.Statement]]:
    """Each sentence of the context, with a full stop so that it can be moved, and its meaning."""
    texts = [sentence.text for sentence in sentences_of(problem.context)]
    return [(f"{text.rstrip('.;!')}.", read_premise(text, reading.lexicon)) for text in texts]


def _says_the_same(changed: Problem, original: Reading, names: Mapping[str, str]) -> bool:
    """Whether it has the original's premises and query under `names`, and as good a gold proof."""
    if not (reading := sound_reading(changed.content)):
        return False
    premises = {_under(statement, names) for statement in original.theory.sentences}
    return (
        set(reading.theory.sentences) == premises
        and reading.query == _under(original.query, names)
        and reading.gold_proof.support.level >= original.gold_proof.support.level
    )


def _under(statement: logic.Statement, names: Mapping[str, str]) -> logic.Statement:
    def renamed(predicate: logic.Predicate) -> logic.Predicate:
        if isinstance(predicate, logic.Atom):
            return predicate._replace(name=names.get(predicate.name, predicate.name))
        return logic.join(predicate.operator, map(renamed, predicate.parts))

    if isinstance(statement, logic.Rule):
        return logic.Rule(renamed(statement.condition), renamed(statement.consequence))
    return logic.Fact(names.get(statement.subject, statement.subject), renamed(statement.predicate))
