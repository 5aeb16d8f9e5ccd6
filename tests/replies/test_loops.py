import json
import random

import pytest

from reasoncheck.replies.loops import find_loop
from tests.hard.running import hard_problems
from tests.support import needs

OPENING = "The crate holds 12 jars, and there are 7 crates. "
DOUBTS = ["Wait, is that right? ", "Let me read it once more. ", "So it should be 84. ", "Hmm. "]
PARAGRAPH = (
    "First I count the crates, which the question gives.\nThen I count the jars in each of them.\n"
    "That does not look right to me, so I will start over.\n\n"
)


def rows(form, count):
    return "".join(form.format(n=n, next=n + 1, square=n * n, odd=n**3 % 97) for n in range(count))


LOOPS = {
    "a token": "the " * 60,
    "one character": "!" * 64,
    "blank lines": "\n" * 200,
    "digits": "8" + "0" * 300,
    "a sentence": "Wait, let me check again. " * 9,
    "a paragraph": PARAGRAPH * 4,
    "Chinese": "等等，让我再检查一下。" * 30,
    "a counter": rows("Step {n}: I check the total. ", 40),
    "a counter and its follower": rows("If x is {n}, then y is {next}, which fails.\n", 40),
    "guesses": rows("{n}. Wait, maybe it is {odd}.\n", 40),
    "ordinals": "".join(f"I check it for the {n} time. " for n in ["1st", "2nd", "3rd"])
    + "".join(f"I check it for the {n}th time. " for n in range(4, 30)),
    "counting for ever": rows("{n}, ", 2000),
    "a search that never ends": rows("Try {n}: its square is {square}, so no.\n", 40),
    "in any order": "".join(random.Random(0).choices(DOUBTS, k=120)),
}

HONEST = {
    "a table": "| n | square |\n|---|---|\n" + rows("| {n} | {square} |\n", 300),
    "a table of words": rows("| Day {n} | the shop is open |\n", 100),
    "a times table": "".join(f"7 x {n} = {7 * n}\n" for n in range(200)),
    "a list of sentences": rows("{next}. The square of {n} is {square}.\n", 200),
    "a running total": rows("On day {n} she adds {odd} coins, and has {square} in all.\n", 90),
    "a sum that counts up": rows("Step {n}: adding one to {n} gives {next}.\n", 200),
    "a proof about numbered names": rows("Ida is a kind{n}, and every kind{n} is shy.\n", 99),
    "trial division": "".join(f"97 is not divisible by {n}.\n" for n in range(2, 10)),
    "numbers": rows("{n}, ", 200),
    "a rule": "-" * 80,
    "a recurring decimal": "0." + "3" * 60,
    "a thought and its copy": f"{PARAGRAPH}</think>{PARAGRAPH}",
}


@pytest.mark.parametrize("repeats", LOOPS.values(), ids=LOOPS)
@pytest.mark.parametrize("opening", ["", OPENING, f"<think>\n{OPENING}"])
def test_a_loop_is_found_wherever_it_is_cut(opening, repeats):
    for cut in range(12):
        loop = find_loop((opening + repeats)[: len(opening + repeats) - cut])
        assert loop, cut
        assert len(opening) - 2 <= loop.start < loop.end <= len(opening) + len(repeats) / 2


def test_a_loop_starts_with_a_whole_sentence():
    text = "Ida is a wumpus. " + "Ida is a dumpus. " * 20
    loop = find_loop(text)
    assert text[loop.start : loop.end] == "Ida is a dumpus. "
    assert (loop.start, loop.rounds, loop.exact) == (17, 20, True)


def test_a_loop_with_a_changing_number_is_placed_in_the_text_as_written():
    text = "It cost 1,250,000.75 in 1999. " + rows("Try {n}, which is no good.\n", 50)
    loop = find_loop(text)
    assert text[loop.start : loop.end] == "Try 0, which is no good.\n"
    assert not loop.exact


def test_the_same_few_sentences_are_a_loop_even_as_a_numbered_list():
    doubts = random.Random(0).choices(DOUBTS, k=60)
    assert find_loop("".join(f"{n}. {doubt.strip()}\n" for n, doubt in enumerate(doubts)))


@pytest.mark.parametrize("tail", ["</think>", "\n</think>\n\n", "[/THINK]", "\ufffd", "..."])
def test_what_a_back_end_adds_does_not_hide_a_loop(tail):
    assert find_loop(f"<think>{LOOPS['a sentence']}{tail}")


@pytest.mark.parametrize("repeats", LOOPS.values(), ids=LOOPS)
def test_a_text_that_gets_out_of_its_loop_has_none(repeats):
    assert not find_loop(f"{OPENING}{repeats}\nAnswer: 84")


@pytest.mark.parametrize("text", HONEST.values(), ids=HONEST)
def test_honest_work_is_no_loop_wherever_it_is_cut(text):
    assert not any(find_loop(OPENING + text[: len(text) - cut]) for cut in range(40))


def test_a_sound_proof_is_no_loop_wherever_it_is_cut():
    for problem in hard_problems()[::7]:
        proof = problem.gold_proof
        assert not any(find_loop(proof[:end]) for end in range(len(proof), 0, -211))


def test_a_proof_that_is_drafted_checked_and_then_written_out_is_no_loop():
    proof = max((problem.gold_proof for problem in hard_problems()), key=len)
    thought = f"First: {proof} Is that so? {proof} Yes."
    assert not find_loop(f"{thought} Here it is. {proof}")
    assert not find_loop(f"<think>{thought} Once more: {proof} Good.</think>{proof}")


def test_real_traces_loop_as_they_are_labelled():
    lines = needs.shared("questions/thinking.jsonl").read_text().splitlines()
    for trace in map(json.loads, lines):
        assert bool(find_loop(trace["output"])) == (trace["kind"] == "looped"), trace["id"]
