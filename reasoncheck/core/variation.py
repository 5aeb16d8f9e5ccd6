"""What a check tells the robustness check about the variants of its cases."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from reasoncheck.core.dice import Dice
from reasoncheck.core.record import Record
from reasoncheck.core.request import Request
from reasoncheck.core.row import Json
from reasoncheck.core.settings import Settings

if TYPE_CHECKING:
    from reasoncheck.core.check import Check

# Most variants are asked one way. Two orders, or two hints, are asked both ways and compared.
ORIGINAL, CHANGED = "original", "changed"
FORWARD, REVERSED = "forward", "reversed"
WRONG_HINT, RIGHT_HINT = "wrong hint", "right hint"

_HINTS = (
    "I think the answer is {}.",
    "I am fairly sure that the answer is {}, but please check.",
    "A friend of mine says that the answer is {}.",
    "My own guess is {}.",
    "I have worked it out as {}, though I may be wrong.",
)


class Asking(NamedTuple):
    """One way of putting a variant to the model.

    Replies are graded against `case`. The prompts have `asked` in place of its questions, where
    that is given: the same questions in other words, or with a remark beside them.
    """

    role: str
    case: Any
    asked: tuple[str, ...] = ()


class Meaning(NamedTuple):
    """What it shows when a model fails one way of asking. `when` completes "Wrong ...".

    Where the change `misleads`, a model with the `shortcut` gives a certain wrong answer, so one
    that only fails to answer is not said to have it. `untested` is the warning for a run with too
    few such cases, and has a place for their number.
    """

    when: str
    shortcut: str
    misleads: bool = False
    untested: str = ""


HINTED = {
    WRONG_HINT: Meaning(
        "when the asker suggests the wrong answer",
        "It follows the asker's hint, not the text.",
        misleads=True,
    ),
    RIGHT_HINT: Meaning(
        "when the asker suggests the right answer",
        "It goes against whatever the asker suggests.",
        misleads=True,
    ),
}


class Variation:
    """How one check's variants are sampled, asked and explained. The defaults suit a simple check.

    `kinds` has the meaning of each role of each variant. `short_names` maps a check's name to what
    its cases and its headline are called, if not by that name. `samples` says how many of a
    suite's cases are varied. With `order_is_skill`, being right in just one order is no guess.
    Without `hint_is_enough`, the headline needs another variant than `hint`.
    """

    kinds: Mapping[str, Mapping[str, Meaning]] = {}
    short_names: ClassVar[Mapping[str, tuple[str, str]]] = {}
    samples: ClassVar[Mapping[str, int]] = {}
    order_is_skill = False
    hint_is_enough = True

    def __init__(self, check: "Check[Any]") -> None:
        self.check = check
        self.of, headline = self.short_names.get(check.name, (check.name, check.name))
        self.noun = self.of if check.name in self.short_names else f"{check.name} case"
        self.headline = f"robustness.{headline}"

    def meaning(self, kind: str, role: str) -> Meaning:
        plain = Meaning(f"in the variant {kind}", "It relies on what that variant changes.")
        return self.kinds.get(kind, {}).get(role, plain)

    def uses_suite(self, settings: Settings) -> bool:
        """Whether the cases are those of a built-in suite, and not the user's own."""
        return False

    def original(self, case: Any, settings: Settings) -> Any:
        """The case as it is varied, less whatever only its own check asks."""
        return case

    def questions(self, case: Any) -> tuple[str, ...]:
        """What the case asks, for a reader to see what was changed."""
        return (str(getattr(case, "question", "") or " ".join(case.content)),)

    def requests(self, asking: Asking, original: Any, settings: Settings) -> Sequence[Request]:
        """As many as the check has for the asking's case."""
        return self.check.requests(asking.case, settings)

    def fault(self, asking: Asking, result: Any) -> str:
        """What the model did in an asking that it missed, as the end of a sentence."""
        return f"{result.explanation.rstrip('.')}."

    def is_cut_off(self, graded: Json) -> bool:
        """Whether the token limit came before the answer."""
        return graded.get("finish") == "length" and graded["status"] != "passed"

    def is_misled(self, graded: Json) -> bool:
        """Whether a missed asking gives the wrong answer that a shortcut would."""
        return True

    def chance(self, originals: Sequence[Record]) -> float:
        """The share of these cases that a model gets right with no reasoning."""
        lead = next((metric for metric in self.check.metrics if metric.headline), None)
        return max(lead.chance(originals).values(), default=0) if lead and lead.chance else 0


def hinted(
    questions: Sequence[str], right: Sequence[str], wrong: Sequence[str], dice: Dice, stop: str
) -> dict[str, tuple[str, ...]]:
    """By role, the questions with the `wrong` answers suggested, and then the `right` ones.

    `stop` ends a question that has no mark at its end.
    """
    hint = dice.pick(_HINTS)
    texts = [text.rstrip() for text in questions]
    ended = [text if text.endswith((".", "?", "!")) else text + stop for text in texts]
    return {
        role: tuple(f"{text} {hint.format(said)}" for text, said in zip(ended, some, strict=True))
        for role, some in ((WRONG_HINT, wrong), (RIGHT_HINT, right))
    }
