"""The report holds what is needed to repeat its run."""

import shlex

import pytest

from reasoncheck import registry
from reasoncheck.report.provenance import command, model_size
from reasoncheck.results.run import Manifest
from tests.report import runs


def words(settings, model=None, **fields):
    return shlex.split(
        " ".join(command(registry.catalog(), Manifest(model or {"name": "m"}, settings, **fields)))
    )


def test_the_command_has_each_setting_that_is_not_a_default_and_pins_the_revision():
    settings = {
        "model": "owner/name",
        "system": "Don't $guess",
        "template_kwargs": {"enable_thinking": False},
        "raw": True,
        "temperature": 0.0,
        "shard": [2, 4],
        "gate": ["proofs.accuracy >= 5%", "low(proofs.accuracy) >= 1%"],
        "out": "somewhere",
    }
    selection = {"paths": ["evals/test_proofs.py"], "keyword": "not twin", "markers": ""}
    assert words(settings, {"name": "m", "revision": "abc123"}, selection=selection) == [
        *("pytest", "evals/test_proofs.py", "-k", "not twin", "-o", "rc_gate="),
        "--rc-model=owner/name",
        "--rc-revision=abc123",
        "--rc-system=Don't $guess",
        '--rc-template-kwargs={"enable_thinking": false}',
        "--rc-raw",
        "--rc-shard=2/4",
        "--rc-gate=proofs.accuracy >= 5%",
        "--rc-gate=low(proofs.accuracy) >= 1%",
    ]


def test_a_default_that_overrode_a_preset_is_written_out():
    settings = {"preset": "comparison-study", "saliency_steps": 8, "saliency_scope": "prompt"}
    assert words(settings)[5:] == ["--rc-preset=comparison-study", "--rc-saliency-steps=8"]


@pytest.mark.parametrize(
    ("model", "size"),
    [
        ({"parameters": 134_515_008, "size_bytes": 269_060_552}, "135M, 269 MB"),
        ({"parameters": 999_700_000}, "1B"),
        ({"parameters": None, "size_bytes": 7_870_000_000}, "7.87 GB"),
        ({}, ""),
    ],
)
def test_model_size(model, size):
    assert model_size(model) == size


def test_the_page_names_the_model_the_case_files_and_what_was_left_out(reader):
    left_out = {"a yes or no answer": 2, "no term": 1200}
    origin = {"name": "dev.json", "sha256": "f00d" * 16, "method": "titles", "left_out": left_out}
    run = runs.run_of(
        runs.pairs({0}, 1),
        model={"revision": "abc123", "dtype": "bfloat16"},
        case_sets={"counterfactual": {"origins": [origin]}},
    )
    text = " ".join(reader.open(run).inner_text("#repeat").split())
    assert "Revision abc123" in text
    assert "dtype bfloat16" in text
    assert (
        "dev.json Method: titles Left out, 1,202 in all: 1,200 no term 2 a yes or no answer "
        f"SHA-256 {origin['sha256']}"
    ) in text
