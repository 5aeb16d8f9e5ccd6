import re
from collections import Counter

import pytest

from reasoncheck.checks.counterfactual import generator
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.terms import EARLY
from reasoncheck.core.digest import digest
from reasoncheck.core.settings import Settings
from tests.counterfactual.examples import build
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    return list(load_pairs(Settings({"suite": "release"}), tmp_path_factory.mktemp("work")).cases)


def test_the_fixture_file_is_the_generators_output():
    written = "".join(generator.records_text(generator.SMOKE_SIZE, generator.SMOKE_SEED))
    assert (ROOT / "fixtures" / "pairs.json").read_text() == written


def test_the_release_suite_is_pinned(release):
    assert len(release) == 1000
    pinned = digest([(pair.id, pair.content) for pair in release])[:16]
    assert (generator.VERSION, pinned) == (1, "fae0b5b2a9051b72")


def test_ids_differ_between_seeds_and_a_longer_file_extends_a_shorter():
    short, long, other = (list(generator.generate_records(*a)) for a in ((5, 3), (9, 3), (9, 4)))
    assert long[:5] == short
    assert len({record["_id"] for record in long + other}) == 18


def year_asked_about(pair, name):
    passages = pair.context.splitlines()
    passage = next(line for line in passages if line.startswith(name))
    if "director" in pair.question:
        director = re.search(r"\. (.+) directed it", passage)[1]
        passage = next(line for line in passages if line.startswith(director))
    return int(re.findall(r"\d{4}", passage)[-1])


def test_the_passages_bear_out_every_answer(release):
    for pair in release:
        right, wrong = (year_asked_about(pair, name) for name in pair.entities(False))
        assert (right < wrong) == (pair.term in EARLY), pair.question


@pytest.mark.parametrize("count", [4, 32, 1000])
def test_no_shortcut_beats_chance(count, release):
    pairs = release if count == 1000 else build(*generator.generate_records(count, 1))[0]
    named = [pair.position == "first" for pair in pairs]
    read = [pair.context.startswith(pair.answer) for pair in pairs]
    early = [pair.term in EARLY for pair in pairs]
    for one, other in ((named, read), (named, early), (read, early)):
        assert set(Counter(zip(one, other, strict=True)).values()) == {count // 4}


def test_the_questions_vary(release):
    templates = {p.question.replace(p.answer, "").replace(p.flipped_answer, "") for p in release}
    assert len(templates) > 60
    assert len({pair.term for pair in release}) == 6


@pytest.mark.parametrize("entities", ["auto", "rules", "ner"])
def test_the_default_pairs_do_not_depend_on_a_pipeline(entities, tmp_path):
    loaded = load_pairs(Settings({"pair_entities": entities}), tmp_path)
    expected, _ = build(*generator.generate_records(32, 1))
    assert [pair.content for pair in loaded.cases] == [pair.content for pair in expected]
    assert loaded.origins[0].method == "entities by titles and shape: titles 32"
