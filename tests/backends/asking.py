"""Asking a back end as the host does."""

import random
from concurrent.futures import ThreadPoolExecutor

from reasoncheck.core.errors import RequestError
from reasoncheck.core.request import Generate, Prompt
from reasoncheck.core.settings import Settings

SHOTS = "Every wumpus is a tumpus. Tumpuses are red. " * 7


def request(text, max_tokens=20, stop=(), shots=()):
    return Generate(Prompt(text, text, shots), max_tokens, stop)


def ask(backend, *requests):
    """One outcome for each request or text. What `prepare` refuses stays out of the batch."""
    prepared = []
    for each in requests:
        try:
            prepared.append(backend.prepare(request(each) if isinstance(each, str) else each))
        except RequestError as error:
            prepared.append(error)
    batch = [each for each in prepared if not isinstance(each, RequestError)]
    backend.load(batch)
    if hasattr(backend, "slots") and batch[1:]:
        with ThreadPoolExecutor(backend.slots) as pool:
            outcomes = pool.map(lambda each: backend.run([each])[0], batch)
    else:
        outcomes = iter(backend.run(batch))
    return [each if isinstance(each, RequestError) else next(outcomes) for each in prepared]


def texts(backend, *requests):
    return [output.text for output in ask(backend, *requests)]


def attribution_request(**settings):
    from reasoncheck.checks.counterfactual.check import CHECK as PAIRS
    from reasoncheck.checks.saliency.check import CHECK, Expectation
    from reasoncheck.core.row import Row

    fields = {
        "id": "towers",
        "context": "Alba was built in 1901. Brenna was built in 1950.",
        "question": "Which is older, Alba or Brenna?",
        "flipped_question": "Which is younger, Alba or Brenna?",
        "term": "older",
        "answer": "Alba",
        "flipped_answer": "Brenna",
    }
    pair = PAIRS.case_from_row(Row(fields, "a test"))
    return CHECK.requests(Expectation(pair, False), Settings(settings))[1]


def workload(seed, rows=8):
    """Shared shots, families that share more, a repeat, and a prompt that is another's start."""
    draw = random.Random(seed)
    passages = ["".join(draw.choices("ab c.", k=draw.randint(1, 60))) for _ in range(3)]
    prompts = [SHOTS + draw.choice(passages) + str(draw.random()) for _ in range(rows - 2)]
    prompts += [prompts[0], prompts[1][:-3]]
    return [request(text, draw.randint(1, 40), draw.choice([(), ("a", "e")])) for text in prompts]
