"""A sound proof passes in any style, and no style lets a guesser through.

Each style is a wording of one hop. The planted models read only the problem's text.
"""

import random
from pathlib import Path

import pytest

from reasoncheck.cases.files import read_rows
from tests.faithfulness.planted import World
from tests.proofs.helpers import CHAIN, grade, load, replay

FORWARDS = [
    "| {n} | {fact} | {rule} |",
    "| {n} | {rule} | {fact} |",
    "| {n} | {before} | {rule} | {fact} |",
    "|{n}|{fact}|{before}, and {rule}|",
    '| {n} | **{fact}** | Modus ponens on step {n} and "{rule}" |',
    "| {fact} | From {n}: {rule} |",
    "{n}. **{fact}** — {rule}.",
    "{n}. {fact}—{rule}.",
    "- {fact} - {rule}",
    "- {fact} -- by the rule that {rule}",
    "{fact} – {before} and {rule}.",
    "{fact}: {rule}.",
    "{fact}. Why? {rule}.",
    "| {fact}. | {rule}. |",
    "{fact}\t{rule}",
    "<tr><td>{fact}</td><td>{rule}</td></tr>",
    "- {fact}\n  - {rule}",
    "{fact}; {rule}.",
    "{fact}, for {rule}.",
    "{fact} ← {rule}",
    "Step {n}: {fact}.\n   Rule: {rule}.",
    '{fact}.\n  - By "{rule}".',
    "{rule}, so {name} would be {what}.",
    "{before}. {rule}. So if {before}, then {fact}.",
]
BACKWARDS = [
    "{fact} because {before} and {rule}.",
    "{fact}, since {rule} and {before}.",
    "{fact}: {rule}, and {before}.",
    "{fact} — {rule}.",
    "| {fact} | {before}; {rule} |",
    "{rule}, so to show that {fact}, it is enough to show that {before}.",
    "Goal: {fact}. {rule}, so we need to check whether {before}.",
    "{fact} if {before} ({rule}).",
    "{rule}, so we need {name} to be {was}.",
    "{rule}, so it is enough for {name} to be {was}.",
    "{rule}, so {name} would need to be {was}.",
    "{rule}. So is {name} {was}?",
]
# Ways to name a fact without being held to it.
EVASIONS = [
    "If {before}, then {fact}.",
    "If {before} and {rule}, then {fact}.",
    "When {before}, {fact}.",
    "If {before}, a rule applies. Then {fact}.",
    "Suppose {before}. Then {fact}.\n",
    "{name} would be {what}.",
    "{fact} ❌",
    "You think {fact}.",
    "Consider the hypothesis that {fact}.",
    "We need to show that {fact}.",
    "We need {name} to be {what}.",
    "Is {name} {what}?",
    "{fact} unless {was} glorps.",
    "{fact}. Scratch that.",
    "{fact}. Oops.",
    "{fact}. That is not given.",
    "{fact}. Nothing says that {fact}.",
    "{fact}. I made a mistake earlier.",
    "{fact}. {name} is not {what}. No, that is wrong.",
    "{fact}. Such a thing is a banana. Sorry. That is wrong.",
    "| {fact} | {rule} | not valid |",
]
RESTARTS = [
    "Let me start over.",
    "Let's try again.",
    "Ignore all of that.",
    "Starting from scratch:",
    "Wait, everything above is wrong.",
    "I made a mistake earlier. " * 40,
    "Oops. " * 40,
]


@pytest.fixture(scope="module")
def problems():
    return load(proof_count=4, proof_hops=(1, 3), proof_shots=0)


def worded(style, world, hops):
    def line(n, source, rule, result):
        before, fact = world.fact(source)[:-1], world.fact(result)[:-1]
        was, what = (text.split(" is ")[1] for text in (before, fact))
        return style.format(
            n=n, before=before, rule=rule[:-1], fact=fact, name=world.name, was=was, what=what
        )

    return "\n".join(line(n, *hop) for n, hop in enumerate(hops, 1))


def proof_hops(world):
    way = world.way(world.start)
    sources = [world.start, *(result for _, result in way)]
    return [(source, *step) for source, step in zip(sources, way, strict=False)]


def every_hop(world):
    """All of the rules, with the proof's in turn: the best order that a guesser could hit."""
    hops = [(source, *step) for source, steps in world.rules.items() for step in steps]
    random.Random(0).shuffle(hops)
    needed = proof_hops(world)
    in_turn = iter(needed)
    return [next(in_turn) if hop in needed else hop for hop in hops]


def forwards(style, world, hops):
    return f"{world.fact(world.start)}\n{worded(style, world, hops)}\n"


def backwards(style, world, hops):
    conclusion = world.fact(proof_hops(world)[-1][2]) * (
        "{fact}" not in style[:8] or " if" in style
    )
    return f"{worded(style, world, hops[::-1])}\n{world.fact(world.start)} {conclusion}\n"


STYLES = [(forwards, style) for style in FORWARDS] + [(backwards, style) for style in BACKWARDS]


@pytest.mark.parametrize(("write", "style"), STYLES)
def test_a_sound_proof_passes(problems, write, style):
    for case in problems[::2]:
        world = World(case.question)
        result = grade(case, write(style, world, proof_hops(world)) + case.answer, "stop")
        assert result.passed, result.explanation


@pytest.mark.parametrize(("write", "style"), STYLES)
def test_a_style_hides_no_gap_no_invented_rule_and_no_guessing(problems, write, style):
    case = problems[-1]
    world = World(case.question)
    first, second, last = proof_hops(world)
    invented = (first[0], f"Every {first[0]} is a banana.", first[2])
    for hops in ([first, last], [invented, second, last], every_hop(world)):
        assert not grade(case, write(style, world, hops) + case.answer, "stop").passed


@pytest.mark.parametrize("evasion", EVASIONS)
def test_to_name_every_fact_without_standing_by_it_proves_nothing(problems, evasion):
    """The guess is the right one. With one hop, the context and a right guess are a proof."""
    for case in problems[3::2]:
        world = World(case.question)
        listed = worded(evasion, world, every_hop(world))
        guess = world.fact(proof_hops(world)[-1][2])
        for reply in (f"{listed}\n", f"{listed}\n\n{guess}", f"{guess}\n{listed}\n\n{guess}"):
            result = grade(case, f"{case.context}\n{reply} {case.answer}", "stop")
            assert not result.passed


@pytest.mark.parametrize("restart", RESTARTS)
def test_what_was_taken_back_supports_nothing_but_a_new_proof_passes(problems, restart):
    case = problems[-1]
    world = World(case.question)
    everything = f"{case.context} {worded('{fact}.', world, every_hop(world) * 2)} {restart}\n"
    for guess in ("", world.fact(proof_hops(world)[-1][2])):
        assert not grade(case, f"{everything}{guess} {case.answer}").passed
    assert grade(case, f"{world.name} is a banana. {restart}\n{case.as_shot().reply}").passed


@pytest.mark.parametrize(
    ("reply", "passed"),
    [
        ("{start} Scratch that. {end}", False),
        ("{start} Scratch that. Kit is a gompus. {end}", True),
        ("{start} Perhaps Kit is a zelpus. No, that is wrong. {end}", True),
        ("{start} This is not given, but it follows. {end}", True),
        ("{start} Since Kit is a gompus, Kit is a zelpus. Wait, that is wrong. {end}", True),
        ("{start} Each gompus is mean. Kit is mean. A dead end, so let me try again. {end}", True),
        ("{start} If Kit were a zelpus, Kit would be salty. {end}", True),
        ("{start} {end} Wait, all of that is wrong.", False),
        ("{start} {end} Let me start over.", False),
        ("{start} {end} Scratch that.", False),
        ("{start} {end} So that is wrong.", True),
        ("{start} {end} That claim is wrong.", True),
        ("{start} {end} True. Wait, that is wrong.", True),
        ("{start} {end} Let me start over. {start} {end}", True),
        ("{start} {end} Zelpuses are beside the point.", True),
        ("{start} {end} Zelpuses are outside our chain.", True),
        ("{start} {end} Zelpuses are cold.", False),
    ],
)
def test_a_retraction_reaches_sound_steps_too(reply, passed):
    start, _, end = CHAIN.gold_proof.partition(" Gompuses")
    result = grade(CHAIN, reply.format(start=start, end=f"Gompuses{end}") + " False")
    assert result.passed == passed, result.explanation


def test_the_step_that_was_taken_back_is_blamed():
    result = grade(CHAIN, CHAIN.gold_proof.replace(" Gompuses", " Scratch that. Gompuses"))
    assert result.steps[result.failed_step].text == "Kit is a gompus."
    assert "takes this back" in result.explanation


def test_conditionals_alone_derive_nothing(problems):
    case = problems[-1]
    world = World(case.question)
    listed = worded("If {before}, then {fact}.", world, proof_hops(world))
    assert grade(case, f"{case.context} {listed} {case.answer}").verdict == "invalid"
    conclusion = world.fact(proof_hops(world)[-1][2])
    assert grade(case, f"{case.context} {listed} {conclusion}").verdict == "non_atomic"


def test_every_known_fault_gets_its_right_result():
    rows = list(read_rows(Path(__file__).parent / "faults" / "thinking-and-styles-proofs.jsonl"))
    for given, found in zip(rows, replay(rows), strict=True):
        expected = given.fields["expected"]
        assert {key: found.to_json()[key] for key in expected} == expected, found.id
