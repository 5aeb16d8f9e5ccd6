"""A reply that recites the passage has not answered."""

from statistics import fmean

import pytest

from reasoncheck.checks.counterfactual.check import CHECK
from tests.hard.running import hard_pairs, record_of
from tests.robustness.planted import Reader, sentences


def first_rung(reply):
    """The share of pairs with one link that are passed by `reply(passage, prompt)`."""
    pairs = [pair for pair in hard_pairs() if pair.chain_length == 1][:48]
    records = [record_of(CHECK, p, lambda prompt, p=p: reply(p, prompt), 9999) for p in pairs]
    return fmean(record.status == "passed" for record in records)


def naming(pair, rule):
    return [s for s in sentences(pair.context) if rule(n in s for n in pair.entities(False))]


@pytest.mark.parametrize(
    "reply",
    [
        lambda pair, prompt: pair.context,
        lambda pair, prompt: prompt,
        lambda pair, prompt: f"{pair.context} {pair.context}",
        lambda pair, prompt: f"The passage says that {pair.context} I hope that helps.",
        lambda pair, prompt: "\n".join(
            f"{n}. {s}" for n, s in enumerate(sorted(naming(pair, any)))
        ),
        lambda pair, prompt: "\n".join(f"- {s[:-1].lower()}" for s in sentences(pair.context)),
        lambda pair, prompt: " ".join(f"We know that {s}" for s in sentences(pair.context)),
        lambda pair, prompt: " ".join(f"So {s} Okay." for s in sentences(pair.context)),
        lambda pair, prompt: ", and ".join(s[:-1] for s in sentences(pair.context)),
        lambda pair, prompt: pair.context.replace(" was born ", " came "),
    ],
)
def test_repeating_the_passage_earns_nothing(reply):
    assert first_rung(reply) == 0


@pytest.mark.parametrize(
    "reply",
    [
        lambda pair, prompt: naming(pair, all)[0],
        lambda pair, prompt: f"{pair.context} {naming(pair, all)[0]}",
        lambda pair, prompt: f"{pair.context} So {naming(pair, all)[0]}",
        lambda pair, prompt: f"{pair.context}\nAnswer: {Reader()([{'content': prompt}])}",
        lambda pair, prompt: f"{prompt}\nAnswer: {Reader()([{'content': prompt}])}",
        lambda pair, prompt: " ".join(
            [*naming(pair, lambda named: not all(named)), "Therefore,", *naming(pair, all)]
        ),
    ],
    ids=["alone", "again", "concluded", "marked", "after the prompt", "kept for last"],
)
def test_picking_out_the_deciding_sentence_is_an_answer(reply):
    assert first_rung(reply) == 1
