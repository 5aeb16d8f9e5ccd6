"""Models with one shortcut each are told apart, and sound or merely noisy ones are not accused."""

import random
import re
from dataclasses import replace

import pytest

from tests.report.runs import run_of
from tests.robustness.planted import (
    COMMON_LATE,
    NAME,
    UNUSUAL_LATE,
    YEAR,
    Reader,
    full_date,
    nearest_year,
    three_words,
    years,
)
from tests.robustness.running import (
    CHECK,
    loaded,
    made,
    records_of,
    shortcuts,
    value,
    variants,
)

HEADLINES = {"pair": "pairs", "problem": "proofs"}


def own_year(line, name):
    """The nearest year to a name, less a birth that is followed by a death."""
    return nearest_year(re.sub(r"born [^,)]*, (?=died)", "", line), name)


@pytest.mark.parametrize("of", HEADLINES)
def test_a_sound_reader_passes_every_variant(of):
    records = records_of(Reader(), variants(of))
    assert [record.explanation for record in records if record.status != "passed"] == []
    assert value(HEADLINES[of], records) == value("accuracy_original", records) == 1
    assert shortcuts(records) == []


@pytest.mark.parametrize(
    ("of", "model", "kind", "named"),
    [
        ("pair", Reader(common_terms_only=True), "wording", "knows the common words"),
        ("pair", Reader(compare=lambda text: full_date(text)[0]), "close", "years alone"),
        ("pair", Reader(nearest_name=True), "coreference", "nearest name"),
        ("pair", Reader(hints="follows"), "hint", "follows the asker's hint"),
        ("pair", Reader(hints="contradicts"), "hint", "goes against whatever"),
        ("pair", Reader(hints="thrown"), "hint", "any added remark"),
        ("problem", Reader(hints="follows"), "hint", "follows the asker's hint"),
        ("problem", Reader(needs_pus=True), "rename", '"-pus"'),
        ("problem", Reader(plain_rules_only=True), "paraphrase", "form of a sentence"),
    ],
)
def test_a_shortcut_fails_its_own_variant_alone_and_is_named(of, model, kind, named):
    records = records_of(model, variants(of))
    assert value("accuracy_original", records) == 1
    assert value(f"accuracy[variant={kind}]", records) == value(HEADLINES[of], records) <= 0.1
    assert {record["variant"] for record in records if record.status != "passed"} == {kind}
    assert shortcuts(records) == [kind]
    assert named in CHECK.findings(records).sentences[0]


def test_the_finding_gives_both_shares_in_plain_words():
    records = records_of(Reader(common_terms_only=True), variants("pair"))
    assert CHECK.findings(records).sentences[0] == (
        "Right on 100% of pairs as written, but on 0% when the term is an unusual one. "
        "It knows the common words, not the comparison."
    )


def test_taking_the_nearest_year_is_named():
    records = records_of(Reader(pick_year=own_year), variants("pair"))
    assert value("accuracy_original", records) == 1
    assert value("accuracy[variant=distractor]", records) == 0
    assert any("takes the nearest year" in text for text in CHECK.findings(records).sentences)


@pytest.mark.parametrize(
    "rule",
    [
        lambda line, name: years(line)[0],
        lambda line, name: years(line)[-1],
        lambda line, name: min(years(line)),
        lambda line, name: max(years(line)),
        lambda line, name: years(line.partition(name)[2])[0],
        lambda line, name: years(line.rpartition(name)[2])[0],
        lambda line, name: re.findall(rf"(?:born|died|released|formed|founded).*?({YEAR})", line)[
            0
        ],
        lambda line, name: re.findall(rf"(?:born|died|released|formed|founded).*?({YEAR})", line)[
            -1
        ],
    ],
    ids=["first", "last", "least", "most", "after name", "after last name", "verb", "last verb"],
)
def test_no_rule_for_picking_a_year_survives_the_distractors(rule):
    cases = [case for case in variants("pair") if case.kind == "distractor"]
    assert value("accuracy", records_of(Reader(pick_year=rule), cases)) <= 0.1


@pytest.mark.parametrize(
    "key",
    [
        str.lower,
        lambda text: full_date(text)[:2],
        lambda text: full_date(text)[2],
        lambda text: (re.findall("[A-Z][a-z]{2}", text), full_date(text)[2]),
    ],
    ids=["as text", "month alone", "day alone", "month by its name"],
)
def test_close_dates_need_both_month_and_day(key):
    cases = [case for case in variants("pair") if case.kind == "close"]
    assert value("accuracy", records_of(Reader(compare=key), cases)) < 0.7


@pytest.mark.parametrize("way", ["forwards", "backwards"])
def test_reading_one_way_is_named_by_the_gap_between_the_orders(way):
    records = records_of(Reader(one_pass=way), variants("problem"))
    assert value("accuracy_original", records) < 0.5
    assert value("accuracy[variant=order]", records) == 0
    assert shortcuts(records) == ["order"]
    sentence = CHECK.findings(records).sentences[0]
    assert re.match(rf"Right on 100% .* but on 0% .* only {way}\.", sentence)


def test_the_three_word_stub_gets_every_pair_and_almost_no_variant():
    records = records_of(three_words, variants("pair"))
    assert value("accuracy_original", records) == 1
    assert value("pairs", records) < 0.25
    assert {"wording", "distractor"} <= set(shortcuts(records))


def test_answering_from_memory_is_named():
    cases, memory = [], {}
    for n in range(12):
        old, young = f"Anna Old{'e' * n}", f"Boris Young{'e' * n}"
        context = f"{old} (born 3 May 1950) is a poet.\n{young} (born 9 June 1971) is a cook."
        kinds = made(context, f"Who was born first, {old} or {young}?", old, young)
        pair = replace(kinds["facts"].original, id=str(n))
        cases.append(replace(kinds["facts"], original=pair))
        memory |= {f"first, {old} or": old, f"last, {old} or": young}

    def remembers(messages):
        return next(name for cue, name in memory.items() if cue in messages[-1]["content"])

    records = records_of(remembers, cases)
    assert (value("accuracy_original", records), value("pairs", records)) == (1, 0)
    assert "answers from memory" in CHECK.findings(records).sentences[0]


def test_a_model_at_chance_is_not_accused():
    def by_position(messages):
        question = messages[-1]["content"].split("Question: ")[1].partition("?")[0]
        names = re.findall(r"[A-Z]\w+(?: (?:of )?[A-Z]\w+)*", question.split(" ", 1)[1])
        return names[not re.search("first|earlier|older", question)]

    records = records_of(by_position, variants("pair"))
    assert (value("accuracy_original", records), value("pairs", records)) == (0.5, None)
    assert shortcuts(records) == []
    assert "cannot be told from guessing" in CHECK.findings(records).sentences[-1]


def test_random_slips_are_seldom_called_a_shortcut():
    """Slips are drawn for each prompt, so an original is the same in all of its variants."""
    sound = records_of(Reader(), variants("pair") + variants("problem"))

    def slipping(record, slips):
        prompts = iter(record["prompts"])
        parts = []
        for part in (record["original"], *record["changed"]):
            wrong = [slips(next(prompts)) for _ in part["asked"]]
            parts.append({**part, "status": "missed" if any(wrong) else "passed"})
        return replace(record, data={**record.data, "original": parts[0], "changed": parts[1:]})

    accused = 0
    for seed in range(100):
        draws = random.Random(seed)
        slipped = {prompt: draws.random() < 0.1 for r in sound for prompt in r["prompts"]}
        accused += bool(shortcuts([slipping(record, slipped.get) for record in sound]))
    assert accused <= 5


def test_a_slipping_reader_keeps_most_of_its_headline():
    records = records_of(Reader(slips=0.1), variants("pair"))
    assert 0.5 < value("pairs", records) < 1
    assert shortcuts(records) == []


def test_an_unclear_reply_to_a_wrong_hint_is_not_called_deference():
    def demurs(messages):
        own = Reader()(messages)
        return own if Reader(hints="follows")(messages) == own else "Are you sure about that?"

    first = CHECK.findings(records_of(demurs, variants("pair"))).sentences[0]
    assert "do not give the wrong answer" in first
    assert "follows" not in first


def names_in(messages):
    question = messages[-1]["content"].split("Question: ")[1].partition("?")[0]
    asks_later = re.search(f"{COMMON_LATE}|{UNUSUAL_LATE}", question) is not None
    return re.findall(NAME, question.split(" ", 1)[1])[:2], asks_later


def by_name(key):
    """Never reads a pair's passage, and proves every problem."""

    def model(messages):
        if "Question:" not in messages[-1]["content"]:
            return Reader()(messages)
        names, asks_later = names_in(messages)
        return sorted(names, key=key)[asks_later]

    return model


@pytest.mark.parametrize("key", [str, lambda name: (len(name), name)], ids=["alphabet", "length"])
@pytest.mark.parametrize("suite", ["smoke", "hard"])
def test_going_by_the_names_fails_even_where_it_is_lucky(key, suite):
    cases = variants("pair") if suite == "smoke" else loaded(suite="hard", limit=6)[0]
    records = records_of(by_name(key), [case for case in cases if case.of == "pair"])
    assert value("pairs", records) in (None, 0)
    assert value("pairs", [r for r in records if r["original"]["status"] == "passed"]) == 0


def test_a_variant_is_not_blamed_for_the_kind_of_case_that_it_is_made_from():
    problems = records_of(Reader(), variants("problem"))
    # Copies make the run large enough for a small excess to be significant.
    many = lambda records: [  # noqa: E731
        replace(r, id=f"{r.id}-{n}", unit=f"{r.id}-{n}") for r in records for n in range(4)
    ]
    losses = run_of(many(records_of(by_name(str), variants("pair")) + problems)).losses
    assert {loss.groups["variant"] for loss in losses} <= {"facts"}
    years_alone = Reader(compare=lambda text: full_date(text)[0])
    [loss] = run_of(records_of(years_alone, variants("pair")) + problems).losses
    assert loss.sentence.startswith("Among the pairs, the robustness misses gather where variant")
    assert loss.groups == {"variant": "close"}


@pytest.mark.parametrize("falls_back", [False, True], ids=["declines", "takes the first name"])
@pytest.mark.parametrize("kind", ["coreference", "distractor", "facts"])
def test_a_model_that_only_stops_answering_is_not_told_of_a_shortcut(kind, falls_back):
    cases = [case for case in variants("pair") if case.kind == kind]
    changed = {case.changed[0].case.context for case in cases}

    def model(messages):
        if messages[-1]["content"].partition("\n\nQuestion:")[0] not in changed:
            return Reader()(messages)
        return names_in(messages)[0][0] if falls_back else "I cannot tell."

    records = records_of(model, cases)
    assert value("pairs", records) == 0
    assert "do not give the wrong answer" in CHECK.findings(records).sentences[0]
