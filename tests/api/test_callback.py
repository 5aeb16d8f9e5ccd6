import json
import os
import socket
import subprocess
import sys

import pytest
import torch
from transformers import EarlyStoppingCallback, TrainerCallback

from reasoncheck import ModelError, ReasoningCallback, UsageError, evaluate, load
from reasoncheck.models.hf.routing import Router
from tests.api.training import QUICK, trainer_of
from tests.support.needs import ROOT
from tests.support.tiny_models import save_llama

METRIC = "eval_counterfactual.consistency"


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    return save_llama(tmp_path_factory.mktemp("llama"))


class Tracker(TrainerCallback):
    """Hears what W&B's, TensorBoard's and MLflow's callbacks hear."""

    def __init__(self):
        self.logs = []

    def on_log(self, args, state, control, logs, **kwargs):
        self.logs.append((state.global_step, dict(logs)))


@pytest.mark.parametrize("how", [{}, {"lora": True, "activation_checkpointing": True}])
def test_the_losses_and_weights_are_the_same_bit_for_bit(llama, tmp_path, how):
    checks = ["counterfactual", "saliency"]
    options = QUICK | {"checks": checks, "temperature": 1.0, "saliency_max_steps": 20}
    callback, seen = ReasoningCallback(**options), []
    for callbacks in ([], [callback]):
        trainer = trainer_of(llama, tmp_path, callbacks, **how)
        trainer.train()
        losses = [line["loss"] for line in trainer.state.log_history if "loss" in line]
        seen.append((losses, trainer.model.state_dict()))
    assert len(seen[0][0]) == 4
    assert seen[0][0] == seen[1][0]
    assert all(torch.equal(weight, seen[1][1][name]) for name, weight in seen[0][1].items())
    # The last evaluation saw the last weights, and nothing kept from the one before.
    fresh = evaluate(trainer.model, tokenizer=trainer.processing_class, **options)
    assert callback.latest.cases == fresh.cases
    assert {case["check"] for case in fresh.cases if case["graded"]} == set(checks)


def test_it_logs_chooses_the_best_model_and_writes_a_folder_a_step(llama, tmp_path):
    tracker = Tracker()
    callback = ReasoningCallback(out=tmp_path / "runs", gate=f"{METRIC[5:]} >= 90%", **QUICK)
    best = {"metric_for_best_model": METRIC[5:], "load_best_model_at_end": True}
    saving = {"save_strategy": "steps", "save_steps": 2, "several_sets": True}
    trainer = trainer_of(llama, tmp_path, [tracker, callback], **best, **saving)
    trainer.train()
    logged = [(step, logs) for step, logs in tracker.logs if METRIC in logs]
    assert [(step, logs["eval_gates_passed"]) for step, logs in logged] == [(2, 0), (4, 0)]
    assert trainer.state.best_metric == max(logs[METRIC] for _, logs in logged)
    assert METRIC in trainer.evaluate()
    runs = {path.name: load(path) for path in (tmp_path / "runs").iterdir()}
    labels = {name: run.summary["settings"]["label"] for name, run in runs.items()}
    assert labels == {"step-2": "step 2", "step-4": "step 4", "final": "final"}


def test_slips_are_refused_before_any_training(llama, tmp_path):
    for options in ({"limt": 2}, {"checks": ["pairs"]}, {"gate": "x"}, {"model": "other"}):
        with pytest.raises(UsageError):
            ReasoningCallback(**options)
    trainer = trainer_of(llama, tmp_path, [ReasoningCallback(**QUICK)])
    next(trainer.model.parameters()).ds_id = 0  # as DeepSpeed's ZeRO-3 marks a shard
    with pytest.raises(ModelError, match="sharded"):
        trainer.train()
    assert trainer.state.global_step == 0


@pytest.mark.parametrize(
    ("options", "metric", "said"),
    [
        ({"pairs": "gone.jsonl"}, None, "gone.jsonl"),
        ({}, "counterfactual.consistancy", "Did you mean counterfactual.consistency"),
        ({}, "eval_counterfactual_consistency", "Did you mean counterfactual.consistency"),
        ({}, "consistency", "Did you mean counterfactual.consistency"),
        ({}, "proofs.accuracy", "Add proofs"),
        ({}, "gates_passed", "Give the callback a gate"),
    ],
)
def test_what_would_end_training_later_is_refused_at_once(llama, tmp_path, options, metric, said):
    callback = ReasoningCallback(**QUICK, **options)
    trainer = trainer_of(llama, tmp_path, [callback], metric_for_best_model=metric)
    with pytest.raises(UsageError, match=said):
        trainer.train()
    assert trainer.state.global_step == 0


def test_early_stopping_must_come_after_it_only_to_read_its_metrics(llama, tmp_path):
    def train(metric):
        callbacks = [EarlyStoppingCallback(), ReasoningCallback(**QUICK)]
        trainer = trainer_of(llama, tmp_path, callbacks, metric_for_best_model=metric, max_steps=1)
        return trainer.train().global_step

    assert train("loss") == 1
    with pytest.raises(UsageError, match="List it after ReasoningCallback"):
        train(METRIC)


@pytest.mark.parametrize("fault", ["memory", "memory for one prompt", "folder"])
def test_a_step_that_cannot_be_evaluated_is_passed_over(llama, tmp_path, monkeypatch, fault):
    callbacks = [ReasoningCallback(out=tmp_path / "runs", **QUICK), EarlyStoppingCallback(1)]
    best = {"metric_for_best_model": METRIC, "save_strategy": "steps", "save_steps": 1}
    trainer = trainer_of(llama, tmp_path, callbacks, **best, eval_steps=1, max_steps=3)
    generate, failing = Router.generate, []

    def short_of_memory(router, replies):
        failing.extend(replies if fault == "memory" else replies[:1] * (not failing))
        prompts = [reply.prompt for reply in failing]
        if any(reply.prompt in prompts for reply in replies):
            raise torch.OutOfMemoryError
        generate(router, replies)

    def generate_at_step(router, replies):
        is_short = trainer.state.global_step < 3 and len(replies[0].prompt) > 150
        (short_of_memory if is_short else generate)(router, replies)

    if fault == "folder":
        (tmp_path / "runs").mkdir()
        for step in (1, 2):
            (tmp_path / f"runs/step-{step}").touch()
    else:
        monkeypatch.setattr(Router, "generate", generate_at_step)
        monkeypatch.setattr("gc.collect", lambda: 0)  # which takes most of each halving's time
    assert trainer.train().global_step == 3
    assert trainer.state.best_model_checkpoint == str(tmp_path / "checkpoint-3")
    assert [line["step"] for line in trainer.state.log_history if METRIC in line] == [3]


def test_the_lowest_value_is_the_best_where_lower_is_better(llama, tmp_path, monkeypatch):
    name, values = "eval_counterfactual.same_answer", iter([0.5, 0.1, 0.9])
    monkeypatch.setattr(ReasoningCallback, "_evaluate", lambda *_: {name: next(values)})
    steps = {"metric_for_best_model": name, "eval_steps": 1, "max_steps": 3}
    trainer = trainer_of(llama, tmp_path, [ReasoningCallback(**QUICK)], **steps)
    trainer.train()
    assert trainer.state.best_metric == 0.1


def test_of_two_processes_one_evaluates_and_both_get_the_metrics(llama, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "GLOO_SOCKET_IFNAME": "lo"}
    group |= {"WORLD_SIZE": "2", "LOCAL_WORLD_SIZE": "2"}
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "tests.api.training", llama, tmp_path],
            cwd=ROOT,
            env=os.environ | group | {"RANK": rank, "LOCAL_RANK": rank},
        )
        for rank in "01"
    ]
    try:
        assert [process.wait(600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01")
    assert (first["evaluated"], second["evaluated"]) == (True, False)
    assert first["metrics"][METRIC] == second["metrics"][METRIC]
