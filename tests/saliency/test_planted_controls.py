"""Models trained here to decide by a known word: the check must find that word and no other."""

import random
from itertools import product
from statistics import fmean

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers

from reasoncheck.checks.saliency.check import CHECK
from reasoncheck.checks.saliency.expectation import Expectation
from tests.saliency.cases import grade, pair, record_of
from tests.saliency.models import SPECIAL, attribute, build, wrap
from tests.support.tiny_models import byte_tokenizer

NAMES = ["Ada", "Bo", "Cy", "Di"]
TERMS = [("earlier", "later"), ("first", "last"), ("later", "earlier"), ("last", "first")]
NOUNS = ["film", "song"]
TEMPLATES = [
    "Which {noun} came out {{}} , {a} or {b} ?",
    "Which {noun} was released {{}} , {a} or {b} ?",
    "Of {a} and {b} , which {noun} was made {{}} ?",
    "Was {a} or {b} the {{}} {noun} ?",
    "Between {a} and {b} , name the {noun} that appeared {{}} .",
    "Which is the {{}} {noun} , {a} or {b} ?",
    "Did the {noun} {a} or {b} appear {{}} ?",
    "Tell me which {noun} was {{}} , {a} or {b} .",
]
PROMPT = "{context} {question} Answer"

# Whether a model answers with the older entity, which the passage names first.
RULES = {
    "term": lambda term, noun: term in ("earlier", "first"),
    "noun": lambda term, noun: noun == "film",
    "nothing": lambda term, noun: True,
}


def word_tokenizer():
    words = " ".join([*NAMES, *NOUNS, *TEMPLATES, *map(" ".join, TERMS), "preceded Answer a _"])
    vocabulary = [*SPECIAL, *sorted(set(words.split()))]
    core = Tokenizer(models.WordLevel({word: at for at, word in enumerate(vocabulary)}, "<s>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer = wrap(core, chat=False)
    # Unless it is declared, what stands for an unknown word looks like a garbled prompt.
    tokenizer.unk_token = "<s>"
    return tokenizer


TOKENIZER = word_tokenizer()


def draw(rng, template, id="p"):
    """A pair and its noun."""
    old, new = rng.sample(NAMES, 2)
    a, b = rng.sample([old, new], 2)
    noun, terms = rng.choice(NOUNS), rng.choice(TERMS)
    entities = (old, new) if RULES["term"](terms[0], noun) else (new, old)
    question = template.format(noun=noun, a=a, b=b)
    return pair(question, terms, entities, id=id, context=f"{old} preceded {new} ."), noun


def batch(rng, template, rule, size):
    """Prompts, and the right distribution over answers to each.

    Some words are blanked with "_", which real models know from their data. A model that has
    never seen it may read it as one of the terms, and that term then gets no score.
    """
    vocabulary = TOKENIZER.get_vocab()
    prompts, answers = [], torch.zeros(size, len(vocabulary))
    for row in range(size):
        drawn, noun = draw(rng, template)
        old, _, new, _ = drawn.context.split()
        words = [w if w in NAMES or rng.random() > 0.1 else "_" for w in drawn.question.split()]
        text = PROMPT.format(context=drawn.context, question=" ".join(words))
        prompts.append([vocabulary[word] for word in text.split()])
        terms = [drawn.term] if drawn.term in words else TERMS[0]
        nouns = [noun] if noun in words else NOUNS
        older = fmean(RULES[rule](*reading) for reading in product(terms, nouns))
        answers[row, vocabulary[old]], answers[row, vocabulary[new]] = older, 1 - older
    return torch.tensor(prompts), answers


def train(rule, seed):
    """A model that follows the rule on every template."""
    rng = random.Random(seed)
    model = build(tokenizer=TOKENIZER, seed=seed, initializer_range=0.1, hidden_size=48)
    optimizer = torch.optim.AdamW(model.requires_grad_(True).parameters(), lr=3e-3, fused=True)
    losses = []
    while len(losses) < 100 or fmean(losses[-16:]) > 0.01:
        assert len(losses) < 3000, "the model did not learn its rule"
        prompts, answers = batch(rng, TEMPLATES[len(losses) % len(TEMPLATES)], rule, 32)
        logits = model(prompts, use_cache=False, logits_to_keep=1).logits[:, -1]
        loss = torch.nn.functional.kl_div(logits.log_softmax(1), answers, reduction="batchmean")
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        losses.append(loss.item())
    return model.requires_grad_(False)


def run(model, **settings):
    """The records and figures of 48 questions."""
    rng = random.Random("questions")
    records = []
    for number, template in enumerate(TEMPLATES * 3):
        drawn, _ = draw(rng, template, f"p{number}")
        for case in (Expectation(drawn, False), Expectation(drawn, True)):
            found = attribute(model, case, TOKENIZER, pair_template=PROMPT, **settings)
            records.append(record_of(case, grade(case, found)))
    figures = CHECK.findings(records).figures
    assert figures["table"]["inconclusive"] <= 2
    return records, figures


METHODS = ("integrated-gradients", "occlusion")


def test_a_model_that_decides_by_the_term_is_aligned_and_above_chance():
    model = train("term", seed=0)
    for method in METHODS:
        records, figures = run(model, saliency_method=method)
        assert fmean(record["aligned"] is True for record in records) >= 0.9
        assert figures["above_chance"]


def test_a_model_that_decides_by_another_word_is_at_or_below_chance():
    model = train("noun", seed=0)
    for method in METHODS:
        _, figures = run(model, saliency_method=method)
        assert figures["alignment"] <= figures["chance"]
        assert not figures["above_chance"]


@pytest.mark.parametrize("seed", range(5))
def test_a_model_that_ignores_the_question_is_not_called_above_chance(seed):
    _, figures = run(train("nothing", seed))
    assert figures["median_term_score"] < figures["floor"]
    assert not figures["above_chance"]


@pytest.mark.parametrize("seed", range(3))
def test_an_untrained_model_that_spells_words_out_is_not_above_chance_at_any_floor(seed):
    """Its longer words score higher, and terms are long."""
    tokenizer, rng, records = byte_tokenizer(), random.Random("questions"), []
    model = build(tokenizer=tokenizer, seed=seed)
    for number, template in enumerate(TEMPLATES * 2):
        drawn, _ = draw(rng, template, f"p{number}")
        for case in (Expectation(drawn, False), Expectation(drawn, True)):
            found = attribute(model, case, tokenizer, saliency_method="occlusion")
            assert found["tokens"][0] in (None, len(case.words[0].text))
            records.append(record_of(case, grade(case, found, saliency_floor=0)))
    assert not CHECK.findings(records).figures["above_chance"]
