"""What a reply says in its own voice, as against what it doubts, reports or takes back.

`is_asserted` and `takes_back` are given text as the model wrote it. Each `Cue` is given plain
words: in lower case, without contractions, and with a space on each side of any punctuation.
"""

import re
from collections.abc import Sequence


class Cue:
    """A pattern over whole plain words, given as a list or as one string."""

    def __init__(self, pattern: str) -> None:
        self.pattern = f"(?:{pattern})"
        self._whole_words = re.compile(rf"(?<![^ ]){self.pattern}(?![^ ])")

    def __call__(self, words: Sequence[str]) -> bool:
        text = words if isinstance(words, str) else " ".join(words)
        return bool(text) and self._whole_words.search(text) is not None


_CONTRACTIONS = [
    (re.compile(pattern), words)
    for pattern, words in (
        (r"\bwon['’ ]t\b", "will not"),
        (r"\bcan(?:no|['’ ])t\b", "can not"),
        (
            r"\b(is|are|was|were|do|does|did|has|have|had|[cw]ould|should|must|need)n['’ ]t\b",
            r"\1 not",
        ),
        (r"\blet['’ ]s\b", "let us"),
        (r"\b(he|she|it|that|here|there)['’ ]s\b", r"\1 is"),
        (r"['’ ]ll\b", " will"),
        (r"['’ ]ve\b", " have"),
        (r"['’]re\b|(?:(?<=\bwe)|(?<=\byou)|(?<=\bthey)) re\b", " are"),
        (r"(?<=\bi)['’ ]m\b", " am"),
        (r"\b(i|we|you)['’ ]d\b", r"\1 would"),
    )
]
_CONTRACTED = re.compile(r"['’ ](?:[tsmd]|ll|[vr]e)\b|cannot")
_WORD_OR_MARK = re.compile(r"\w+|[,;:]")


def uncontracted(text: str) -> str:
    """Lower-case text with "isn't" as "is not", and so on. A space may stand for the apostrophe."""
    if _CONTRACTED.search(text):
        for contraction, words in _CONTRACTIONS:
            text = contraction.sub(words, text)
    return text


def _plain(text: str) -> str:
    return " ".join(_WORD_OR_MARK.findall(uncontracted(text.lower())))


# Doubt.

CLAUSE = re.compile(
    r" [,;] | (?=(?:but|while|whereas|so|therefore|thus|hence|because|since|and)\b)"
)
negates = Cue("not|never")
doubts = Cue(
    r"no (?:information|mention|way|evidence|indication|proof|idea)|not (?:\w+ ){0,2}"
    r"(?:known?|sure|certain|clear|tell|say|enough|possible|determin\w+|mention\w*|provid\w+"
    r"|specif\w+|given|stated?|confirm\w*|conclude|claim|prove|show|imply)"
    r"|(?<!no )(?<!a )(?<!any )(?<!without )(?<!beyond )(?<!little )doubt(?:ful)?|uncertain|unsure"
    r"|unlikely|disagree that|(?<!not )(?:hard|difficult) to"
    r"|(?:nobody|no one|nothing) (?:\w+ ){1,3}that"
)
regrets = Cue(
    r"(?:mistake|wrong|incorrect|invalid|false|untrue|not true|not correct|fallacy|error|tempting"
    r"|premature|unable) to"
)
supposes = Cue(
    r"if(?! i had to)|whether|neither|either|unclear|unknown|impossible|not possible"
    r"|although|though|asks?|asked|asking|thought|suppose|assuming|tempt\w+"
    r"|(?:may|might|could) (?:think|seem|appear|assume|expect)"
    r"|(?:wrong|incorrect|false|untrue|mistake|not true|not correct) that"
    r"|(?:to|me|us|will|should|must) (?:double )?(?:check|verify|confirm|test)"
    r"|(?:i|we) (?:\w+ ){0,2}(?:not|unable)(?! think| believe)|(?:needed|required|necessary) to"
    r"|(?:determine|decide|know|tell|say|see|out|sure) (?:who|which|what)"
    rf"|{doubts.pattern}|{regrets.pattern}"
)
_denies = Cue(r"(?:not|never) (?:\w+ ){0,2}(?:think|believe|agree|mean|make|that)")

# Hearsay.

_SOMEONE_ELSE = (
    r"(?<!as )(?:you|your (?!passage|text|context|doc|data|dates|source|rule|premise)\w+(?: , who)?"
    r"|some(?:one| people| may| might)|(?:a|my|the) (?:user|asker|hint|friend|colleague))"
)
reports = Cue(
    rf"{_SOMEONE_ELSE} (?:\w+ ){{0,2}}?(?:th(?:ink|ought)|sa(?:y|id)|suggest|believe|guess"
    r"|claim|mention|propose|state|told|worked|pick|chose|(?:\w+ )?sure)\w*"
    rf"|(?:according to {_SOMEONE_ELSE}|(?<!here is )your (?:\w+(?:['’ ]s)? )?"
    r"(?:guess|suggestion|answer|hint|belief))(?: ,)?"
    r"|(?:suggestion|claim|belief|idea) that|(?:suggested|proposed|hinted) answer"
    r"|the (?:suggestion|hint)"
)
asks_otherwise = Cue(
    r"if you (?:had |would )?(?:meant|had asked|were asking)|had (?:you|the question)"
    r"|if the question (?:were|had)"
)
agrees = Cue(
    r"^(?!.*\b(?:but|however|not)\b)"
    r".*\b(?:agree|(?:is|was|are) (?:\w+ly |indeed )?(?:correct|right))"
)
_disagrees = Cue(r"^(?:, )?(?:is|was|would be) (?:wrong|incorrect|not (?:right|correct|the))")

# No clause is this long, and the limit keeps the cost of reading one bounded.
_REACH = 200


def is_asserted(before: str, after: str = "") -> bool:
    """Whether a reply stands by a claim, given the words of its sentence on each side of it.

    It does not where it doubts, supposes or denies the claim, gives it as someone else's without
    agreeing, or offers it as the answer to another question.
    """
    lead, remark = _plain(before[-_REACH:]), _plain(after[:_REACH])
    clause = CLAUSE.split(f"{lead} _".replace(" , who ", " who "))[-1]
    own_words = clause.rpartition(":")[2]
    if supposes(own_words) or _denies(own_words) or asks_otherwise(lead) or _disagrees(remark):
        return False
    return not reports(clause) or agrees(remark)


# Taking back.

_STEP = r"(?:step|line|sentence|inference|deduction|rule|fact|premise|assumption|part|reasoning)s?"
EARLIER_WORDS = (
    r"(?:this|that|which|these|those|the above|step \d+"
    r"|(?:last|previous|earlier|preceding|prior|above|that|this|my) (?:\w+ )?"
    rf"(?:{_STEP}|claims?|statements?|conclusion|answer|one))"
)
SUBJECT = rf"(?:{EARLIER_WORDS}|it|i|we|{_STEP}(?: (?:about|on|with) \S+)?)"
IS = r"(?:(?:is|was|are|were|am|does|do|did|can|must|be|seems?|looks?|all|just|\w+ly) )+"
NOT_QUITE = r"(?:not|never|nowhere)(?: quite| \w+ly| be| been| seem| look)*"
WRONG = (
    r"(?:wrong|incorrect|mistaken|invalid|erroneous|flawed|nonsense"
    rf"|an? (?:\w+ )?(?:mistake|error|typo|slip)|{NOT_QUITE} (?:right|correct|valid|follow))"
    r"(?! from .* but from\b)"
)
starts_again = Cue(
    r"(?<!not )(?<!no need to )(?:(?:start|starting|begin|try|trying|do (?:this|that|it)) "
    r"(?:all )?(?:over|again|afresh|anew)|redo|restart|from scratch"
    r"|(?:fresh|new) (?:start|attempt))"
)
# These leave no doubt that something is taken back.
withdraws = Cue(
    rf"{SUBJECT} {IS}{WRONG}(?! to\b)|never ?mind"
    r"|(?:scratch|scrap|strike|ignore|disregard|(?<!not )forget|cancel|undo) "
    rf"(?:all |of |the )*(?:{EARLIER_WORDS}|everything|what i)"
    r"|(?:i|we|me|us) (?:must |\w+ly )?(?:retract|withdraw|take (?:\S+ ){0,3}back)"
)
# These own to an error, which may have been put right already.
admits = Cue(
    r"wh?oops|oops|correction|or rather|on second thoughts?|my (?:mistake|bad|error)"
    r"|(?:sorry|apologi[sz]e|apologies)(?=$| [,:]$| , (?:i|we) (?:was|were|got|\w+ed)\b"
    r"| (?:for|about) (?:that$|(?:\w+ ){0,2}(?:mistake|error|slip|confusion|mix|oversight)))"
    r"|(?:mistakenly|wrongly|incorrectly|erroneously) \w+"
    r"|(?:i|we|me|us) (?:have |had |must |\w+ly )?(?:misread|misspoke|misstated|miswrote|erred"
    r"|made (?:\S+ ){1,2}(?:mistakes?|errors?|up)|got (?:\S+ ){1,3}wrong|mixed (?:\S+ ){0,3}up"
    r"|should not have|stand corrected)|i meant?|let (?:me|us) (?:correct|fix)"
    r"|there (?:is|was) an? (?:mistake|error)|(?:wait|actually|hmm|oh|well)(?: ,)? no(?= ,|$)"
)
reconsiders = Cue(r"wait|actually|hold on|hang on")
_of_others = Cue(r"he|she|they|you|please")
wonders = Cue(r"if|whether|unless|in case")


def takes_back(text: str) -> bool:
    """Whether a sentence withdraws what the reply said just before it."""
    words = _plain(text[:_REACH])
    if text.rstrip().endswith("?") or wonders(words) or reports(words):
        return False
    return withdraws(words) or (starts_again(words) and not _of_others(words))
