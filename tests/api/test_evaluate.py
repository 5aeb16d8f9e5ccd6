import io
import logging
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import reasoncheck
from reasoncheck import ModelError, UsageError, evaluate, load
from reasoncheck.engine.progress import Meter
from tests.api.test_python_advice import in_python
from tests.support.openai_stand_in import OpenAIStandIn
from tests.support.project import Project, answered_row, pair_row, write_rows
from tests.support.scripted_backend import ScriptedBackend
from tests.support.tiny_models import save_llama

FIRST = Path(__file__).parents[1] / "formats/format-1/run"
GATE = "counterfactual.consistency >= 50%"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project.of_pairs(tmp_path)


def pairs(model, **options):
    return evaluate(model, checks="counterfactual", pairs="pairs.jsonl", no_cache=True, **options)


def scripted(messages):
    return ScriptedBackend(None).reply(messages[-1]["content"])


def without(name, rows):
    return [{key: value for key, value in row.items() if key != name} for row in rows]


def test_a_spec_and_a_model_in_memory_give_what_pytest_gives(tmp_path):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = save_llama(tmp_path / "llama")
    project = Project(tmp_path / "project")
    project.copy_evals(*reasoncheck.registry.catalog().checks)
    options = {"limit": 2, "max_tokens": 6, "proof_shots": 0, "saliency_max_steps": 20}
    flags = [f"--rc-{name.replace('_', '-')}={value}" for name, value in options.items()]
    ran = project.pytest("evals", f"--rc-model={folder}", "--rc-no-cache", *flags)
    assert {"counterfactual", "proofs", "saliency"} <= {row["check"] for row in ran.records}

    model = AutoModelForCausalLM.from_pretrained(folder).train()
    threads = set(threading.enumerate())
    in_memory = evaluate(model, tokenizer=AutoTokenizer.from_pretrained(folder), **options)
    assert set(threading.enumerate()) <= threads
    for run in (evaluate(folder, no_cache=True, **options), in_memory):
        assert run.cases == [r | {"explanation": in_python(r["explanation"])} for r in ran.records]
        assert run.summary["metrics"] == ran.summary["metrics"]
        assert run.reasons == [
            in_python(r).replace("tests", "cases") for r in ran.summary["reasons"]
        ]
    assert model.training


def test_a_function_gives_what_pytest_gives_and_writes_nothing(project):
    ran = project.pytest("evals", f"--rc-gate={GATE}")
    files = set(project.folder.rglob("*"))
    run = pairs(scripted, gate=[GATE])
    assert without("prompts", run.cases) == without("prompts", ran.records)
    assert run.summary["metrics"] == ran.summary["metrics"]
    measured = run.metrics["counterfactual.consistency"]
    assert (run.passed, measured.value, measured.count, measured.total) == (True, 0.75, 6, 8)
    assert measured.low < 0.75 < measured.high
    assert set(project.folder.rglob("*")) == files


@pytest.mark.parametrize(
    ("raw", "roles", "kept"),
    [(False, ["system", "user", "assistant", "user"], "True Q: and on"), (True, ["user"], "True ")],
)
def test_a_function_gets_the_turns_and_only_a_raw_prompt_has_a_stop_string(raw, roles, kept):
    seen = []

    def model(messages):
        seen.append([message["role"] for message in messages])
        return "True Q: and on"

    run = evaluate(
        model, checks="proofs", limit=2, system="Be brief.", proof_shots=1, no_cache=True, raw=raw
    )
    assert seen == [roles] * 2
    assert [case["output"] for case in run.cases] == [kept] * 2


@pytest.mark.parametrize("model", [lambda messages: None, lambda messages: 1 / 0])
def test_a_function_that_fails_is_an_error_and_no_wrong_answer(project, model):
    run = pairs(model, gate="counterfactual.consistency >= 0%")
    assert (run.passed, run.summary["exit_code"], run.metrics) == (False, 3, {})


def test_without_a_gate_a_miss_fails(project):
    assert not pairs(scripted).passed


def test_load_gives_the_same_object_and_it_draws_itself(project):
    run = pairs(scripted, gate=GATE, out="runs/a", label="<b>mine</b>")
    stored = load("runs/a")
    assert vars(stored) == vars(run)
    assert "75.0%" in stored._repr_html_()
    assert "<b>mine" not in stored._repr_html_()
    assert pairs(
        scripted, baseline="runs/a", gate="no_regression(counterfactual.consistency)"
    ).passed


def test_load_opens_a_run_of_the_first_release():
    run = load(FIRST)
    assert (len(run.cases), run.metrics["proofs.accuracy"].total) == (6, 2)
    assert "proofs.accuracy" in run._repr_html_()


def test_a_shard_has_not_passed(project):
    run = pairs(scripted, shard=(1, 2), gate=GATE)
    assert (run.passed, run.summary["verdict"], 0 < len(run.cases) < 8) == (False, "deferred", True)


def test_a_server_leaves_no_thread(project):
    with OpenAIStandIn(lambda call: "Ann") as server:
        before = set(threading.enumerate())
        assert len(pairs(server.spec).cases) == 8
        ours = [t for t in set(threading.enumerate()) - before if "process_request" not in t.name]
    assert ours == []


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (scripted, {"limt": 2}, "Did you mean limit"),
        (scripted, {"limit": 0}, "at least 1"),
        (scripted, {"limit": [1, 2]}, "one value"),
        (scripted, {"raw": "no"}, "True or False"),
        (scripted, {"checks": ["proof"]}, "choose among"),
        (scripted, {"gate": "proofs.acuracy >= 1%"}, "Did you mean proofs.accuracy"),
        (scripted, {"checks": "proofs", "gate": GATE}, "needs the counterfactual check"),
        (scripted, {"replay": "cases.jsonl"}, "runs no model"),
        (scripted, {"replicas": 2}, "cannot have replicas"),
        ("folder", {"tokenizer": object()}, "brings its own"),
        (7, {"checks": "proofs"}, "is not a model"),
    ],
)
def test_refusals(model, options, words):
    with pytest.raises(UsageError, match=words):
        evaluate(model, no_cache=True, **options)


def test_a_refused_run_does_not_leave_the_last_verdict_standing(project):
    assert pairs(scripted, gate=GATE, out="run").passed
    with pytest.raises(ModelError):
        pairs("python:no_such:Model", gate=GATE, out="run")
    assert not load("run").passed


def test_a_replay_needs_no_model(tmp_path):
    rows = write_rows(tmp_path / "rows.jsonl", [answered_row(n, n < 3) for n in range(4)])
    assert evaluate(replay=rows, gate=GATE).metrics["counterfactual.consistency"].count == 3


def test_progress_goes_to_the_logger_and_a_bar_that_can_be_turned_off(project, caplog, monkeypatch):
    class Screen(io.StringIO):
        def isatty(self):
            return True

    write_rows(project.folder / "pairs.jsonl", map(pair_row, range(3)))
    for progress in (True, False):
        monkeypatch.setattr(sys, "stderr", Screen())
        with caplog.at_level(logging.INFO, "reasoncheck"):
            pairs(scripted, progress=progress)
        drawn = sys.stderr.getvalue()
        assert all(f"{n} of 6 outputs" in drawn for n in range(1, 6)) if progress else not drawn
    assert caplog.messages.count("6 outputs to compute, 0 from the cache") == 2


def test_a_log_gets_ever_fewer_lines_with_the_rate_the_time_left_and_the_device(monkeypatch):
    now, lines = [0], []
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    meter = Meter(lines.append)
    for now[0] in range(3600):
        meter.update(
            {"requests": {"computed": 2 * now[0]}, "due": 7200, "model": {"device": "cuda"}}
        )
    assert lines[0] == "30 of 7,200 outputs, cuda", "it is too early to tell the time left"
    assert lines[4] == "930 of 7,200 outputs, 2.0 a second, about 52 min left, cuda"
    assert len(lines) < 20


def test_the_time_left_for_follow_ups_goes_by_their_own_pace(monkeypatch):
    now, lines = [0], []
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    meter = Meter(lines.append)
    for now[0], done, due in [(0, 0, 30), (900, 30, 30), (900, 30, 160), (960, 90, 160)]:
        meter.update({"requests": {"computed": done}, "due": due})
    assert lines == ["30 of 160 outputs", "90 of 160 outputs, 1.0 a second, about 70 s left"]


def test_importing_the_package_is_light_and_gives_every_name():
    program = """
import sys, reasoncheck
names = [getattr(reasoncheck, name) for name in reasoncheck.__all__ if name != "ReasoningCallback"]
assert not {"torch", "spacy", "scipy", "transformers", "pytest"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
