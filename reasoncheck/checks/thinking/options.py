"""The options of the thinking check. Every pytest run imports this, so it stays light."""

from dataclasses import dataclass

from reasoncheck.core.options import option, whole_number

FIXTURE = "thought"


@dataclass(frozen=True)
class ThinkingOptions:
    thinking_cases: int = option(
        0,
        "test the model's thinking on this many of the pairs, problems and questions",
        metavar="N",
        parse=whole_number(0),
    )


OPTIONS = ThinkingOptions
PRESETS: dict[str, dict[str, object]] = {}
