"""How often our reader, lm-eval's filters and math-verify agree with the labels of real replies.

Each row of FILE has a `type`, `question`, `answer`, `output`, the label `right`, and any `choices`.
"""

import argparse
import json
import logging
import re
import time
from functools import partial
from importlib.resources import files
from pathlib import Path
from statistics import median
from typing import Any

from reasoncheck.checks.questions.answers import Key, kind_of, number_of, read

Row = dict[str, Any]


def ours(rows: list[Row]) -> list[bool]:
    """The kind of answer is told from the row, as in a file without types."""
    return [read(row["output"], _key(row), row["question"]).reading.right for row in rows]


def _key(row: Row) -> Key:
    choices = tuple(row.get("choices", ()))
    return Key("choice" if choices else kind_of(row["answer"]), row["answer"], choices=choices)


def _filtered(task: str, name: str, rows: list[Row]) -> list[str]:
    """What a filter of one of lm-eval's tasks extracts, with the settings in that task's file."""
    import yaml
    from lm_eval.filters import get_filter

    config = yaml.load((files("lm_eval") / "tasks" / task).read_text(), yaml.BaseLoader)
    step = next(each["filter"][0] for each in config["filter_list"] if each["name"] == name)
    settings = {
        key: value if key == "regex_pattern" else json.loads(value)
        for key, value in step.items()
        if key != "function"
    }
    extractor = get_filter(step["function"])(**settings)
    return [found[0] for found in extractor.apply([[row["output"]] for row in rows], rows)]


def last_number(rows: list[Row]) -> list[bool]:
    """Compared by value, which is kinder than the task's own comparison of strings."""
    found = _filtered("gsm8k/gsm8k.yaml", "flexible-extract", rows)
    return [
        number_of(re.sub(r"[,$]|\.$", "", said)) == number_of(row["answer"])
        for said, row in zip(found, rows, strict=True)
    ]


def letter(task: str, name: str, rows: list[Row]) -> list[bool]:
    found = _filtered(task, name, rows)
    return [said.strip("()") == row["answer"] for said, row in zip(found, rows, strict=True)]


def last_verdict(rows: list[Row]) -> list[bool]:
    """Each row gets the filter that looks for the words of its key."""
    yes_no = _filtered("bbh/cot_zeroshot/navigate.yaml", "flexible-extract", rows)
    truth = _filtered("bbh/cot_zeroshot/boolean_expressions.yaml", "flexible-extract", rows)
    return [
        row["answer"].lower() in (one.lower(), other.lower())
        for row, one, other in zip(rows, yes_no, truth, strict=True)
    ]


def math_verify(rows: list[Row]) -> list[bool]:
    """With its default settings, on the whole reply, and with the key given as LaTeX."""
    from math_verify import parse, verify

    return [verify(parse(f"${row['answer'].strip('$')}$"), parse(row["output"])) for row in rows]


_MMLU = "mmlu/flan_cot_zeroshot/_mmlu_flan_cot_zeroshot_template_yaml"
PEERS = {
    "number": {"lm-eval, `gsm8k`": last_number, "math-verify": math_verify},
    "choice": {
        "lm-eval, `mmlu_pro`": partial(letter, "mmlu_pro/_default_template_yaml", "custom-extract"),
        "lm-eval, `mmlu_flan_cot_zeroshot`": partial(letter, _MMLU, "flexible-extract"),
    },
    "math": {"math-verify": math_verify},
    "yes_no": {"lm-eval, `bbh_cot_zeroshot`": last_verdict},
    "text": {},
}


def _scores(rows: list[Row], credited: list[bool]) -> str:
    labels = [row["right"] for row in rows]
    both = list(zip(labels, credited, strict=True))
    agreed = sum(label == credit for label, credit in both)
    return (
        f"{agreed / len(rows):.1%} | {both.count((True, False))} of {sum(labels)}"
        f" | {both.count((False, True))} of {len(rows) - sum(labels)}"
    )


def _median_milliseconds(reader: Any, rows: list[Row]) -> float:
    times = []
    for row in rows:
        start = time.process_time()
        reader([row])
        times.append(time.process_time() - start)
    return 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.answers", description=__doc__)
    parser.add_argument("file", type=Path, metavar="FILE")
    rows = [json.loads(line) for line in parser.parse_args().file.read_bytes().splitlines()]
    logging.disable()
    print("| Answers | Reader | Agrees | Right, but refused | Wrong, but credited |")
    print("|---" * 5 + "|")
    for kind, peers in PEERS.items():
        some = [row for row in rows if row["type"] == kind]
        for name, reader in ({"reasoncheck": ours} | peers).items() if some else ():
            print(f"| {kind} | {name} | {_scores(some, reader(some))} |")
    print(f"| all | reasoncheck | {_scores(rows, ours(rows))} |")
    if numbers := [row for row in rows if row["type"] == "number"]:
        mine, theirs = (_median_milliseconds(reader, numbers) for reader in (ours, math_verify))
        print(f"\nMedian CPU time for a number: {mine:.2f} ms, and math-verify's {theirs:.2f} ms.")


if __name__ == "__main__":
    main()
