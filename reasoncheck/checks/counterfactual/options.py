"""Options of the counterfactual check."""

import re
from dataclasses import dataclass

from reasoncheck.core.options import option, whole_number

FIXTURE = "pair"

DEFAULT_PIPELINE = "en_core_web_sm"
ORDER = "order"
NO_CONTEXT = "no-context"
CONTROLS = (ORDER, NO_CONTEXT)


def _flip(text: str) -> str:
    sides = [" ".join(side.lower().split()) for side in text.split("=")]
    if len(set(sides)) != 2 or len(sides) != 2 or not all(map(_is_phrase, sides)):
        raise ValueError("write a term and its opposite, as in taller=shorter")
    return "=".join(sides)


def _is_phrase(text: str) -> bool:
    return re.fullmatch(r"\w+([ '-]\w+)*", text) is not None


def _template(text: str) -> str:
    unknown = set(re.findall(r"\{(\w+)\}", text)) - {"context", "question"}
    if unknown or text.count("{question}") != 1:
        raise ValueError("use {question} once, and no other field but {context}")
    return text


@dataclass(frozen=True)
class PairOptions:
    pairs: tuple[str, ...] = option(
        (),
        "comparison records or pairs; hotpotqa, 2wiki, hotpotqa:train and 2wiki:train download "
        "from the hub",
        metavar="FILE",
        path="if_exists",
    )
    pair_context: str = option(
        "supporting",
        "which of a record's passages the model is given",
        choices=("supporting", "all", "none"),
    )
    pair_term: tuple[str, ...] = option(
        (),
        "a further term to flip and its opposite, as in taller=shorter",
        metavar="TERM=OPPOSITE",
        parse=_flip,
    )
    pair_entities: str = option(
        "auto",
        "how the two entities are found: by titles, the question's shape and then NER if a "
        "pipeline is installed; by titles and shape alone; or by NER alone, as in the study",
        choices=("auto", "rules", "ner"),
    )
    spacy_pipeline: str | None = option(
        None,
        f"the spaCy package or folder that does NER (default: {DEFAULT_PIPELINE}, if installed)",
        metavar="NAME",
        path="if_exists",
    )
    pair_control: tuple[str, ...] = option(
        (),
        "also ask each pair with the entities in the other order, or with no context",
        choices=CONTROLS,
    )
    pair_template: str | None = option(
        None,
        r"the prompt of a question, with {question}, {context} and \n for a new line",
        metavar="TEXT",
        parse=_template,
    )
    pair_max_tokens: int = option(
        64,
        "the token limit of a reply to a question, unless --rc-max-tokens is given",
        metavar="N",
        parse=whole_number(1),
    )
    pair_first_line: bool = option(
        False, "end a reply at its first line break, even a leading one, as the study did"
    )
    scoring: str = option(
        "default",
        "read which entity a reply asserts, or apply the comparison study's substring rule",
        choices=("default", "study"),
    )

    @property
    def own_template(self) -> str:
        return (self.pair_template or "").replace(r"\n", "\n")


OPTIONS = PairOptions

PRESETS: dict[str, dict[str, object]] = {
    "comparison-study": {
        "pair_entities": "ner",
        "pair_template": "Context: {context} Question: {question} Answer:",
        "pair_max_tokens": 10,
        "pair_first_line": True,
        "scoring": "study",
        "raw": True,
        "temperature": 1.0,
        "top_k": 50,
        "top_p": 0.95,
    }
}
