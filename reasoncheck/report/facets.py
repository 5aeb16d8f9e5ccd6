"""What a case is listed as, and filtered by."""

from reasoncheck.core.record import Record

NO_MISTAKE = "none"

# The values of each check's outcome, best first, with their names in the report.
OUTCOMES = {
    "counterfactual": {
        "both_correct": "Both correct",
        "same_answer": "Same answer twice",
        "reversed": "Both wrong",
        "unclear": "Unclear or blank",
    },
    "proofs": {
        "strict": "Strict proof",
        "non_atomic": "Skips steps",
        "derived_rule": "Derives a rule",
        "invalid": "Invalid proof",
    },
    "saliency": {
        "correct_aligned": "Correct, aligned",
        "correct_misaligned": "Correct, not aligned",
        "wrong_aligned": "Wrong, aligned",
        "wrong_misaligned": "Wrong, not aligned",
        "inconclusive": "Inconclusive",
    },
}
MISTAKES = {
    NO_MISTAKE: "No wrong step",
    "wrong_branch": "Wrong branch",
    "non_atomic": "Skipped step",
    "derived_rule": "Derived rule",
    "invalid": "Invalid step",
}
CHANGES = {
    "regressed": "Regressed",
    "improved": "Improved",
    "changed": "Changed",
    "same": "Unchanged",
}


def outcome_of(record: Record) -> str | None:
    if not record.graded:
        return None
    if record.check == "saliency" and "aligned" in record.data:
        if record["aligned"] is None:
            return "inconclusive"
        correct = "correct" if record["correct"] else "wrong"
        return f"{correct}_{'aligned' if record['aligned'] else 'misaligned'}"
    outcome = record.data.get("verdict" if record.check == "proofs" else "outcome")
    return outcome if isinstance(outcome, str) else None


def mistake_of(record: Record) -> str | None:
    if not record.graded or "first_mistake" not in record.data:
        return None
    return str(record["first_mistake"] or NO_MISTAKE)


def title_of(record: Record) -> str:
    """What was asked, where the record says."""
    asked = (record.data.get(key) for key in ("question", "query", "nodeid"))
    return next((text for text in asked if isinstance(text, str) and text), record.id)
