"""Reading the answer that a reply gives to a question, and comparing it with the key."""

from reasoncheck.checks.questions.answers.key import TRUTH, Key, Kind, key_in, kind_of
from reasoncheck.checks.questions.answers.quantities import number_of
from reasoncheck.checks.questions.answers.reading import Answer, read

__all__ = ["TRUTH", "Answer", "Key", "Kind", "key_in", "kind_of", "number_of", "read"]
