"""Where a model's misses lie: by direction and by template."""

import random
from dataclasses import replace

import pytest

import reasoncheck
from reasoncheck import registry
from reasoncheck.checks.counterfactual.findings import findings_of
from reasoncheck.checks.counterfactual.loading import load_pairs
from reasoncheck.checks.counterfactual.metrics import direction, template
from reasoncheck.checks.counterfactual.terms import EARLY
from reasoncheck.core.settings import Settings
from reasoncheck.results.stored import read_run
from tests.counterfactual.examples import ADA, TOM, graded, only_pair, pair, record, record_of
from tests.support.needs import ROOT


@pytest.fixture(scope="module")
def smoke(tmp_path_factory):
    return list(load_pairs(Settings(), tmp_path_factory.mktemp("work")).cases)


def answered(cases, choose):
    return [record_of(graded(case, choose(case, False), choose(case, True))) for case in cases]


def earlier(case, _flipped):
    return case.entities(case.term not in EARLY)[0]


@pytest.mark.parametrize(
    ("question", "answer", "asks_for", "blanked"),
    [
        (f"who died  later , {ADA} or {TOM} ?", ADA, "later", "Who died TERM, A or B?"),
        (f"Was {ADA} or {TOM} born more recently", TOM, "later", "Was A or B born TERM?"),
        (
            'Which came first, the "Salt" or Smoke (film)?',
            "Salt",
            "earlier",
            "Which came TERM, A or B?",
        ),
        (
            "Which is an older breed, Pug or Chow?",
            "Pug",
            "earlier",
            "Which is a TERM breed, A or B?",
        ),
        ("Which is cheaper, Pug or Chow?", "Pug", "lesser", "Which is TERM, A or B?"),
        ("Which has more fans, Pug or Chow?", "Pug", "greater", "Which has TERM fans, A or B?"),
        (
            "Which has been around longer, Pug or Chow?",
            "Pug",
            "earlier",
            "Which has been around TERM, A or B?",
        ),
    ],
)
def test_a_users_question_has_a_direction_and_a_template(question, answer, asks_for, blanked):
    found = record_of(graded(only_pair(record(question, answer)), "", ""))
    assert (direction(found), template(found)) == (asks_for, blanked)


def test_an_unknown_term_has_no_direction():
    case = only_pair(record(f"Who is wiser, {ADA} or {TOM}?"), pair_term=("wiser=sillier",))
    assert direction(record_of(graded(case, "", ""))) is None


def test_the_suites_templates_are_the_generators_and_take_gates(smoke):
    from reasoncheck.checks.counterfactual import generator

    known = {
        text.format(term="TERM", a="A", b="B")
        for table in (generator._TEMPLATES, generator._AGE_TEMPLATES)
        for texts in table.values()
        for text in texts
    }
    records = answered(smoke, earlier)
    assert len(set(map(template, records))) > 10
    assert set(map(template, records)) <= known
    name = f"counterfactual.consistency[template={template(records[0])}]"
    metric = registry.catalog().find(name).metric
    assert records[0].id in [seen.id for seen in metric.observe(records)]


def test_a_run_of_the_first_release_has_both_groups():
    stored = read_run(ROOT / "tests/formats/format-1/run").records[0]
    assert (direction(stored), template(stored)) == ("earlier", "Did A or B die TERM?")


def test_a_one_sided_model_is_named(smoke):
    found = findings_of(answered(smoke, earlier))
    assert list(found.figures["favours"]) == ["earlier"]
    assert found.sentences[0].startswith("The model is one-sided: it favours the earlier")
    assert "100% of the questions that ask for the earlier one, and on 0%" in found.sentences[0]
    later = answered(smoke, lambda case, _: case.entities(case.term in EARLY)[0])
    assert list(findings_of(later).figures["favours"]) == ["later"]


def test_other_models_are_not(smoke):
    first_named = answered(smoke, lambda case, _: case.entities(case.position != "first")[0])
    assert list(findings_of(first_named).figures["favours"]) == ["first"]
    for choose in (lambda case, _: case.answer, lambda case, flipped: case.entities(flipped)[0]):
        assert findings_of(answered(smoke, choose)).figures["favours"] == {}


@pytest.mark.parametrize(("size", "repeats"), [(32, 1), (80, 1), (10, 6)])
def test_a_coin_is_seldom_called_one_sided(size, repeats):
    cases = [pair(), only_pair(record(f"Who is taller, {ADA} or {TOM}?"))]
    throws = [record_of(graded(c, a, b)) for c in cases for a in (ADA, TOM) for b in (ADA, TOM)]
    dice, named = random.Random(0), 0
    for _ in range(200):
        run = [replace(dice.choice(throws), unit=str(unit)) for unit in range(size)]
        named += "one-sided" in " ".join(findings_of(run * repeats).sentences)
    assert named <= 10


def test_the_summary_says_it_in_plain_words_and_stores_the_old_names(smoke, tmp_path):
    def always_the_earlier(messages):
        asked = messages[-1]["content"]
        return next(earlier(case, False) for case in smoke if case.context in asked)

    reasoncheck.evaluate(
        always_the_earlier, checks=["counterfactual"], no_cache=True, out=tmp_path / "run"
    )
    shown = (tmp_path / "run/summary.md").read_text()
    assert "The model is one-sided" in shown
    assert "guessing from word order scores 50" in shown
    assert "the term and the order of the names" in (tmp_path / "run/summary.json").read_text()
