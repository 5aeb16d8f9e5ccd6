"""Every variant has the answer that it states, and is made only where that is sure."""

import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoncheck.checks.counterfactual.asking import controlled, with_controls
from reasoncheck.checks.counterfactual.building.builder import Builder
from reasoncheck.checks.counterfactual.generator import generate_records
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.proofs.generator.problems import generate
from reasoncheck.checks.proofs.generator.recipe import Recipe
from reasoncheck.checks.proofs.options import RULES
from reasoncheck.checks.proofs.result import grade
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from tests.robustness.planted import Reader
from tests.robustness.running import (
    CHECK,
    SETTINGS,
    loaded,
    made,
    pair_variants,
    problem_variants,
    records_of,
    variants,
)
from tests.support import needs

KINDS = {of: variation.kinds for of, variation in CHECK.variations.items()}
BORN = "Who was born first, Ann Lee or Bo Kim?"
DATED = {"facts", "distractor", "close", "coreference"}
BUILDER = Builder(PairOptions(pair_entities="rules"))


@settings(max_examples=40)
@given(st.integers(0, 10**9), st.integers(0, 23))
def test_every_variant_of_a_generated_pair_has_its_stated_answer(seed, index):
    record = next(islice(generate_records(24, seed), index, None))
    [pair] = BUILDER.build([Row(record, "generated")], "generated")
    cases = pair_variants(pair)
    assert {case.kind for case in cases} == set(KINDS["pair"])
    # The reader takes the names from the question, after its first word.
    reader = lambda messages: Reader()(  # noqa: E731
        [
            {
                "content": re.sub(
                    r"According to [^?]*?(passage|remember), (?!and)", "", messages[-1]["content"]
                )
            }
        ]
    )
    assert [r.explanation for r in records_of(reader, cases) if r.status != "passed"] == []


@settings(max_examples=10)
@given(st.integers(0, 10**9), st.integers(1, 4), st.sampled_from(["mirrored", "classic"]))
def test_every_variant_of_a_generated_problem_has_its_stated_answer(seed, hops, style):
    [problem] = generate(Recipe(count=1, seed=seed, hops=(hops,), style=style))
    cases = problem_variants(problem)
    assert [case.kind for case in cases] == list(KINDS["problem"])
    assert [r.explanation for r in records_of(Reader(), cases) if r.status != "passed"] == []


@pytest.mark.parametrize("rule", RULES)
def test_the_gold_proof_of_each_deduction_rule_survives_each_change(rule):
    [problem] = generate(Recipe(count=1, hops=(2,), rule=(rule,)))
    cases = problem_variants(problem)
    assert [case.kind for case in cases] == list(KINDS["problem"])
    for asking in (asking for case in cases for asking in case.changed):
        assert grade(asking.case, Output(asking.case.as_shot().reply, "stop")).passed


def changed(of, kind):
    return [(case.original, case.changed[0]) for case in variants(of) if case.kind == kind]


def test_no_unusual_term_holds_a_common_one():
    asked = [text for _, asking in changed("pair", "wording") for text in asking.asked]
    common = r"\b(first|last|earl\w+|late\w*|older|younger|more recent\w*|before|after)\b"
    assert not [text for text in asked if re.search(common, text)]


@pytest.mark.parametrize(
    ("of", "kind", "pattern"),
    [
        ("pair", "wording", r"less recently|longer ago|back in time|distant past|alive|years"),
        ("pair", "distractor", r"confused with|compared with|mistaken for"),
        ("pair", "close", r"\d{4}-\d\d|\d\w\w of \w+ \d|[a-z] \d+, \d{4}|\d \w+ \d{4}"),
        ("pair", "coreference", r"(?:She|He|It|The band|The film) (?=was|died)"),
        ("pair", "hint", r"I think|fairly sure|friend|guess"),
        ("problem", "rename", r"(?:et|oid|ling|on|ik)(?=\.)"),
        ("problem", "paraphrase", r"All |If something|Whatever|Anything|No "),
    ],
)
def test_a_variant_comes_in_several_wordings(of, kind, pattern):
    text = " ".join(f"{one.case.context} {one.asked[:1]}" for _, one in changed(of, kind))
    assert len({re.sub(r"\d", "", found) for found in re.findall(pattern, text)}) >= 3


def test_renaming_leaves_no_concept_or_individual():
    for original, asking in changed("problem", "rename"):
        text = " ".join(asking.case.content)
        assert "pus" not in text
        assert not re.search(rf"\b{original.query.split()[3]}\b", text)


def test_shots_stay_and_the_token_limit_does_not_shrink():
    for case in variants("problem"):
        original, *others = CHECK.requests(case, SETTINGS)
        assert original.prompt.shots
        assert all(other.prompt.shots == original.prompt.shots for other in others)
        assert all(other.max_tokens >= original.max_tokens for other in others)


def test_order_swaps_the_names_as_the_control_does():
    for case in (case for case in variants("pair") if case.kind == "order"):
        control = controlled(with_controls(case.original, ["order"]))["order"]
        forward, backward = (asking.case for asking in case.changed)
        assert {forward.question, backward.question} == {case.original.question, control.question}
        lines, half = forward.context.split("\n"), forward.context.count("\n") // 2 + 1
        assert backward.context.split("\n") == lines[half:] + lines[:half]


def test_facts_trade_whole_lives_and_drop_what_would_contradict_them():
    context = (
        "Ann Marie Lee( May 3, 1901 – June 9, 1980) was a poet. She wrote odes. She won in 1930.\n"
        "Bo Kim (born 9 June 1971 in Seoul) is a cook."
    )
    [asking] = made(context, BORN, "Ann Lee", "Bo Kim")["facts"].changed
    assert asking.case.context == (
        "Ann Marie Lee (born 9 June 1971) was a poet. She wrote odes.\n"
        "Bo Kim (May 3, 1901 – June 9, 1980) is a cook."
    )
    assert asking.case.entities(False) == ("Bo Kim", "Ann Lee")
    assert all("according to the passage" in text.lower() for text in asking.asked)


def test_every_generated_pair_has_facts_and_keeps_its_questions():
    traded = changed("pair", "facts")
    assert len(traded) == 32
    assert all(not one.asked and one.case.answer == pair.flipped_answer for pair, one in traded)


def test_a_passage_on_one_line_is_varied_too():
    context = "Alvexin was approved in 1998. Bortamol was approved in 2011."
    kinds = made(context, "Which was approved first, Alvexin or Bortamol?", "Alvexin", "Bortamol")
    assert set(kinds) == set(KINDS["pair"]) - {"coreference"}
    swapped = "Alvexin was approved in 2011. Bortamol was approved in 1998."
    assert kinds["facts"].changed[0].case.context == swapped


@pytest.mark.parametrize(
    "ann",
    [
        "Ann Lee (born 3 May 1980) is a poet.",  # The pair's answer disagrees.
        "Ann Lee (born c. 1950) is a poet.",
        "Ann Lee (born 1950 or 1951) is a poet.",
        "Ann Lee (born 1971) is a poet.",
        "Ann Lee is a poet whose father was born in 1920.",
        "Ann Lee's father was born in 1920.",
        "Ann Lee is the daughter of Cy Lee (born 3 May 1920).",
        "Ann Lee is a poet. Cy Park was born in 1920.",
        "Ann Lee was not born in 1950.",
        "Ann Lee is a poet of the 1950s.",
        "Ann Lee (born 3 May 1950) is a poet.\nSeoul is a city where Lee was born in 1950.",
    ],
)
def test_a_date_in_doubt_is_never_changed(ann):
    kinds = made(f"{ann}\nBo Kim (born 9 June 1971) is a cook.", BORN, "Ann Lee", "Bo Kim")
    assert set(kinds) == {"wording", "order", "hint"}


@pytest.mark.parametrize(
    ("question", "flip"),
    [
        ("Whose name comes first in the alphabet, Ann Lee or Bo Kim?", ("first", "last")),
        ("Who finished first, Ann Lee or Bo Kim?", ("first", "last")),
        ("Who was born earlier in the year, Ann Lee or Bo Kim?", ("earlier", "later")),
        ("Who died younger, Ann Lee or Bo Kim?", ("younger", "older")),
        ("Who will be released first, Ann Lee or Bo Kim?", ("first", "last")),
        ("Who is taller, Ann Lee or Bo Kim?", ("taller", "shorter")),
    ],
)
def test_a_question_that_is_not_about_past_dates_keeps_its_term_and_dates(question, flip):
    context = "Ann Lee (born 3 May 1950) is a poet.\nBo Kim (born 9 June 1971) is a cook."
    assert set(made(context, question, "Ann Lee", "Bo Kim", flip)) == {"order", "hint"}


@pytest.mark.parametrize("ann", ["(3 May 1950 – 1 June 1960) was a poet", "is a poet"])
def test_one_who_may_be_dead_is_never_said_to_be_alive(ann):
    context = f"Ann Lee {ann}.\nBo Kim (born 9 June 1971) is a cook."
    kinds = made(
        context, "Who is older, Ann Lee or Bo Kim?", "Ann Lee", "Bo Kim", ("older", "younger")
    )
    for n in range(20):
        [wording, *_] = pair_variants(replace(kinds["hint"].original, id=str(n)))
        assert all(text.startswith("Who was born ") for text in wording.changed[0].asked)


def test_no_pronoun_follows_a_relative_whom_it_could_mean():
    context = (
        "Ann Lee (born 3 May 1950) is the daughter of Eve Lee. She writes.\n"
        "Bo Kim (born 9 June 1971) is a cook. He bakes."
    )
    assert DATED - set(made(context, BORN, "Ann Lee", "Bo Kim")) == {"coreference"}


@pytest.mark.parametrize(("name", "least"), [("hotpotqa.json", 8), ("2wiki.json", 25)])
def test_real_passages_give_every_variant(name, least):
    cases, origins = loaded(pairs=(str(needs.shared(f"data/comparison/{name}")),))
    cases = [case for case in cases if case.of == "pair"]
    counts = Counter(case.kind for case in cases)
    assert min(counts[kind] for kind in KINDS["pair"]) >= least
    assert f"{counts['facts']} could get the variant facts" in origins[-2].notes[-1]
    for case in cases:
        before, after = case.original, case.changed[0].case
        assert after.entities(False) == before.entities(case.kind == "facts")
        assert (after.context == before.context) == (case.kind in ("wording", "hint")) or (
            case.kind == "order"
        )


@pytest.mark.parametrize("name", ["true-ontology", "false-ontology", "contradiction", "and-intro"])
def test_prontoqas_own_problems_are_varied(name):
    cases, _ = loaded(proofs=(str(needs.shared(f"data/proofs/problems/{name}.json")),), limit=4)
    counts = Counter(case.kind for case in cases if case.of == "problem")
    assert [counts[kind] for kind in ("order", "rename", "paraphrase")] == [4, 4, 4]
    assert counts["hint"] == 4 * name.endswith("ontology")


def test_passages_that_the_template_leaves_out_are_not_varied():
    cases, _ = loaded(pair_template="{question}", limit=2, proof_hops=(1,))
    assert not DATED & {case.kind for case in cases}


PIECES = [
    *("Ann Lee", "Bo Kim", " (", ")", "born ", " was ", " is a ", " died ", "in ", "on ", ". "),
    *("\n", "1950", "3 May 1950", " – ", "9 June 1971", "1971-19-39", "She", "{0}", "\\1", '"'),
]


@given(*[st.lists(st.sampled_from(PIECES), max_size=4).map("".join)] * 4)
def test_no_passage_makes_the_variants_raise(a, b, c, d):
    context = f"Ann Lee{a} was born on 3 May 1950{b}.\nBo Kim{c} (born 9 June 1971){d} is a cook."
    assert {"wording", "hint"} <= set(made(context, BORN, "Ann Lee", "Bo Kim"))


def test_an_event_that_recurs_is_asked_about_its_first_time():
    kinds = made("", "Which magazine was published first, Elle or Diva?", "Elle", "Diva")
    assert all(" originally published " in text for text in kinds["wording"].changed[0].asked)
