"""Files of questions, and the cases that they give."""

import json

from reasoncheck.checks.questions.check import CHECK
from reasoncheck.core.settings import Settings


def write(path, rows):
    text = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
    path.write_text(text, encoding="utf-8", newline="")
    return path


def load(*paths, **options):
    settings = Settings({"questions": list(map(str, paths)), **options})
    return list(CHECK.load(settings, paths[0].parent).cases)


def sums(count, **more):
    return [
        {"question": f"What is {n} + {n + 7}?", "answer": 2 * n + 7, **more} for n in range(count)
    ]


def adder(messages):
    """Answers the questions of `sums`, and says nothing to any other."""
    asked = messages[-1]["content"].partition("?")[0].split()
    numbers = [int(word) for word in asked if word.isdecimal()]
    return f"Answer: {sum(numbers)}" if numbers else ""


def lm_eval(folder, rows, reply, *, task="sums", date="2025-01-02T03-04-05.678901", **more):
    """A log as lm-eval writes it. Its first filter reads only an answer after "####"."""
    lines = [
        {
            "doc_id": number,
            "doc": row,
            "target": str(row.get("answer", "")),
            "arguments": {"gen_args_0": {"arg_0": f"<s>{folder.name} {number}", "arg_1": {}}},
            "resps": [[reply(row)]],
            "filter": name,
            "metrics": ["exact_match"],
            "exact_match": float(name != "strict" or reply(row) == f"#### {row.get('answer')}"),
            **more,
        }
        for name in ("strict", "flexible")
        for number, row in enumerate(rows)
    ]
    (folder / "model").mkdir(parents=True, exist_ok=True)
    return write(folder / "model" / f"samples_{task}_{date}.jsonl", lines)


def hashes(row):
    return f"#### {row['answer']}"
