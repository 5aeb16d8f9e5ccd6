"""Ways in which a bad model could slip through the gates."""

import configparser
import json
from dataclasses import replace

import pytest

from reasoncheck import UsageError, evaluate, registry
from reasoncheck.cli import main
from reasoncheck.core.request import Output
from reasoncheck.report.banner import notebook_html
from reasoncheck.report.page import report_page
from reasoncheck.results.markdown import summary_markdown
from reasoncheck.results.records import united
from reasoncheck.results.summary import summary_json
from tests.report import runs
from tests.results.made_up import records, run_of
from tests.results.test_verdict import ABOVE, balanced, terminal
from tests.support.needs import ROOT
from tests.support.project import answered_row, pair_row, write_rows

NO_REGRESSION = "no_regression(counterfactual.consistency)"


def shipped(**flags):
    """The settings of a run under the shipped ini file."""
    ini = configparser.ConfigParser(interpolation=None)
    ini.read(ROOT / "pytest.ini")
    gates = ini["pytest"]["rc_gate"].strip().splitlines()
    options = registry.options()
    defaults = {option.name: option.default for option in options}
    return options.layered(defaults, {"gate": gates}, flags).to_json()


def under_shipped_gates(made, **flags):
    return runs.run_of(made, settings=shipped(partial=True, **flags))


@pytest.mark.parametrize(
    "flags",
    [
        {"model": "./mine"},
        {"model": "HuggingFaceTB/SmolLM2-135M-Instruct"},
        {"pairs": ("own.csv",)},
        {"suite": "release"},
        {"replay": "replies.jsonl"},
    ],
)
@pytest.mark.parametrize(("right", "code"), [(0, 1), (20, 1), (36, 0)])
def test_the_shipped_gates_fail_a_model_at_chance_outside_the_demo(flags, right, code):
    run = under_shipped_gates(balanced(right, 40), **flags)
    assert (run.exit_code, run.headline) == (code, "failed" if code else "passed")


def test_the_shipped_gates_cover_each_check_that_has_cases():
    def decided(made, **fields):
        run = runs.run_of(made, settings=shipped(model="./mine"), **fields)
        return {g.metric: g.status for g in run.gates if g.gate.startswith("default")}

    wrong = [runs.proof(f"t{n}", runs.BRANCHES) for n in range(20)]
    assert decided(wrong) == {"proofs.accuracy": "failed"}
    deselected = {"questions": {"count": 0, "available": 9}}
    assert decided(wrong, case_sets=deselected)["questions.accuracy"] == "failed"


@pytest.mark.parametrize(("right", "code"), [(2, 0), (1, 1)])
def test_on_too_few_cases_to_be_above_chance_none_may_be_missed(right, code):
    run = under_shipped_gates(balanced(right, 2), model="./mine")
    assert (run.exit_code, "only a perfect score will do" in terminal(run)) == (code, True)
    assert under_shipped_gates(balanced(right, 2), model="./mine", gate=[ABOVE]).exit_code == 1


def test_the_demo_says_that_the_set_up_works_and_never_that_it_passed(tmp_path):
    run = under_shipped_gates(balanced(0, 40), limit=40)
    assert (run.exit_code, "PASSED" in terminal(run)) == (0, False)
    html = notebook_html(run.catalog, summary_json(run))
    for text in (terminal(run), summary_markdown(run), report_page(run), html):
        assert "set-up works" in text.lower()
    assert under_shipped_gates(balanced(0, 40), gate=[ABOVE]).outcome == "failed"
    saved = runs.saved(tmp_path / "demo", run.records, settings=run.manifest.settings)
    assert shipped(replay=str(saved / "cases.jsonl"))["demo"]


@pytest.mark.parametrize(
    "gate",
    [
        "counterfactual.unclear >= 10%",
        "low(counterfactual.unclear) >= 10%",
        "proofs.accuracy[hops=2] <= 90%",
        "release: high(proofs.accuracy) <= 90%",
    ],
)
def test_a_gate_on_a_share_that_points_the_wrong_way_is_refused(gate):
    with pytest.raises(UsageError, match="the worse a model is, the more easily it would pass"):
        evaluate(never_asked, gate=gate)


def never_asked(messages):
    raise AssertionError("the run should have been refused")


@pytest.fixture
def replay(tmp_path):
    def run(rows, out=None, **options):
        file = write_rows(tmp_path / "replies.jsonl", rows)
        return evaluate(replay=file, out=out and tmp_path / out, **options)

    return run


def test_a_gate_that_was_asked_of_a_replay_is_not_dropped(replay):
    rows, gates = [answered_row(0, True)], ["proofs.accuracy >= 50%"]
    (gate,) = replay(rows, gate=gates).summary["gates"]
    assert (gate["status"], "the replay has none" in gate["detail"]) == ("failed", True)
    assert replay(rows, gate=gates, partial=True).passed
    standing = runs.run_of(balanced(2, 2), settings=shipped(replay="replies.jsonl"))
    assert standing.exit_code == 0


def test_two_pairs_under_200_ids_are_two_units(replay, tmp_path):
    rows = [answered_row(n % 2, True) | {"id": f"copy{n}"} for n in range(200)]
    gate = "low(counterfactual.consistency) >= 95%"
    whole = replay(rows, "whole", gate=gate)
    assert (whole.passed, whole.metrics["counterfactual.consistency"].units) == (False, 2)
    assert len(whole.cases) == 200
    with pytest.raises(UsageError, match="could not fail on 2 cases"):
        replay(rows, gate=NO_REGRESSION, baseline=tmp_path / "whole")
    for part in (1, 2):
        replay(rows, f"s{part}", gate=gate, shard=(part, 2))
    assert main(["merge", *(str(tmp_path / s) for s in ("s1", "s2")), "-o", f"{tmp_path}/m"]) == 1
    merged, alone = ((tmp_path / name / "cases.jsonl").read_text() for name in ("m", "whole"))
    assert merged == alone


def test_copies_are_one_unit_when_a_run_may_stop_early(tmp_path):
    rows = [pair_row(n, id=f"p{n}-{k}") for n in range(8) for k in range(1 if n else 100)]
    options = {"checks": "counterfactual", "pairs": write_rows(tmp_path / "pairs.jsonl", rows)}

    def model(messages, wrong=()):
        text = messages[-1]["content"]
        number = next(n for n in range(8) if f"Ash{n}" in text)
        return f"Bob Birch{number}" if "later" in text or number in wrong else f"Ann Ash{number}"

    evaluate(model, out=tmp_path / "base", **options)
    options |= {"baseline": tmp_path / "base", "gate": NO_REGRESSION, "stop_early": True}
    run = evaluate(lambda messages: model(messages, wrong={0}), **options)
    assert (run.summary["complete"], run.summary["gates"][0]["change"]["units"]) == (True, 8)


@pytest.mark.parametrize(
    ("right", "total", "options", "words"),
    [
        (4, 4, {}, "could not fail on 4 cases"),
        (4, 8, {}, "even by a drop of 50.0 points"),
        (5, 5, {"gate": [NO_REGRESSION, "no_regression(counterfactual.unclear)"]}, "at least 6"),
        (9, 9, {"gate": "no_regression(counterfactual.consistency[dataset=x])"}, "none of the"),
    ],
)
def test_no_regression_is_refused_where_it_could_not_fail(
    replay, tmp_path, right, total, options, words
):
    replay([answered_row(n, n < right) for n in range(total)], "base")
    options = {"gate": NO_REGRESSION, "baseline": tmp_path / "base", **options}
    with pytest.raises(UsageError, match=words):
        replay([answered_row(n, False) for n in range(total)], **options)


def test_eight_proofs_are_four_units_and_too_few(tmp_path):
    options = {"checks": "proofs", "limit": 8}
    evaluate(lambda messages: "True", out=tmp_path, **options)
    with pytest.raises(UsageError, match="could not fail on 4 cases"):
        evaluate(never_asked, gate="no_regression(proofs.accuracy)", baseline=tmp_path, **options)


def test_cases_that_were_known_only_at_the_end_and_are_too_few_fail_the_gate():
    (gate,) = run_of(
        records([0] * 4), "no_regression(mine.pass_rate)", before=records([1] * 4)
    ).gates
    assert (gate.status, "could not fail on 4 cases" in gate.detail) == ("failed", True)


def cut_pairs(cut, total=10, tokens=8):
    """Pairs, of which the first `cut` have both replies cut off."""
    return [
        runs.graded_pair(
            f"p{n}", [Output("Well,", "length" if n < cut else "stop", reply_tokens=tokens)] * 2
        )
        for n in range(total)
    ]


@pytest.mark.parametrize(
    "gate",
    [
        "counterfactual.reply_tokens <= 500",
        "no_regression(counterfactual.reply_tokens)",
        "within(counterfactual.reply_tokens, 500%)",
    ],
)
@pytest.mark.parametrize(("cut", "status"), [(2, "passed"), (3, "failed")])
def test_a_gate_on_tokens_fails_when_over_a_fifth_of_the_replies_are_cut(gate, cut, status):
    (decided,) = runs.run_of(cut_pairs(cut), cut_pairs(0), settings={"gate": [gate]}).gates
    assert decided.status == status
    assert "cut off" in (decided.warning or decided.detail)


@pytest.mark.parametrize(
    ("before", "now", "cut", "refused"),
    [
        ({"max_tokens": 8}, {}, 3, True),
        ({"pair_max_tokens": 8}, {"max_tokens": 16}, 10, True),
        ({"replay": "old.jsonl"}, {}, 10, True),
        ({}, {"max_tokens": 4096}, 10, True),
        ({"max_tokens": 8}, {}, 2, False),
        ({"max_tokens": 8}, {"pair_max_tokens": 8}, 10, False),
        ({"max_tokens": 8}, {"max_tokens": 4}, 10, False),
        ({"proof_max_tokens": 8}, {}, 10, False),
    ],
)
def test_a_baseline_that_a_lower_limit_cut_off_is_refused(tmp_path, before, now, cut, refused):
    base = runs.saved(tmp_path / "base", cut_pairs(cut), settings=before)
    rows = [runs.pair_row(f"p{n}") for n in range(10)]
    options = {"checks": "counterfactual", "pairs": write_rows(tmp_path / "pairs.jsonl", rows)}
    options |= {"baseline": base, **now}
    if refused:
        with pytest.raises(UsageError, match=f"cut off its replies in {cut} of 10"):
            evaluate(never_asked, gate=NO_REGRESSION, **options)
    gate = "counterfactual.consistency >= 0%" if refused else NO_REGRESSION
    run = evaluate(lambda messages: runs.OLDER, gate=gate, **options)
    assert run.passed
    assert ("would flatter" in json.dumps(run.summary["warnings"])) == (refused or cut == 2)


def test_a_limit_that_was_raised_for_a_thinking_model_fails_the_gate_at_the_end():
    settings = {"gate": [NO_REGRESSION], "max_tokens": 4096}
    (gate,) = runs.run_of(cut_pairs(0), cut_pairs(10), settings=settings).gates
    assert (gate.status, "lower token limit" in gate.detail) == ("failed", True)


@pytest.mark.parametrize("detail", ["served_model", "answered_as"])
@pytest.mark.parametrize(("last", "code"), [("ckpt-200", 4), ("ckpt-100", 0), (None, 0)])
def test_shards_that_one_url_gave_to_two_models_are_not_merged(
    replay, tmp_path, capsys, detail, last, code
):
    for part, name in enumerate((None, "ckpt-100", last), 1):
        replay([answered_row(n, True) for n in range(9)], f"s{part}", shard=(part, 3))
        path = tmp_path / f"s{part}/summary.json"
        summary = json.loads(path.read_text())
        summary["model"] |= {"identity": None, "details": {detail: name} if name else {}}
        path.write_text(json.dumps(summary))
    shards = [str(tmp_path / f"s{part}") for part in (1, 2, 3)]
    assert main(["merge", *shards, "-o", str(tmp_path / "merged")]) == code
    assert ("ckpt-100 and ckpt-200" in capsys.readouterr().err) == bool(code)


def test_cases_that_were_asked_the_same_are_one_unit():
    made = [
        replace(r, digest=r.id, data={"prompts": [f"{n % 2}+2?"]})
        for n, r in enumerate(records([1] * 6))
    ]
    assert [record.unit for record in united(made)] == ["c0", "c1"] * 3
