"""The benchmark's command runs, on a tiny model. No time is asserted."""

import os
import re

import pytest
from transformers import LlamaConfig, LlamaForCausalLM

from benchmarks import generation
from benchmarks.__main__ import main
from benchmarks.limit import multiplications
from benchmarks.ratio import Ratio
from reasoncheck.core.request import Output


def test_it_prints_a_row_with_its_share_of_equal_outputs(llama, capsys, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(generation, "find_spec", lambda _: None)
    main(["pairs", "--scale=0.03", f"--model={llama}"])
    printed = capsys.readouterr()
    assert "| 2 pairs, supporting passages | `generate`, one at a time |" in printed.out
    for peer in ("`generate`, one at a time", "`generate_batch`"):
        assert re.search(rf"\| {peer} \|.*\| 4 of 4 outputs equal", printed.out)
    assert "| not measured |  | 1.5×, missed | pip install lm_eval |" in printed.out


def test_the_limit_counts_each_distinct_token_once():
    shape = {"hidden_size": 8, "intermediate_size": 16, "num_hidden_layers": 3, "vocab_size": 10}
    model = LlamaForCausalLM(LlamaConfig(**shape, num_attention_heads=2, num_key_value_heads=1))
    a_layer = 2 * 8 * 8 + 2 * 8 * 4 + 3 * 8 * 16
    # Positions 0 to 3 of the first row pass the layers, and 2 to 4 of the second.
    linear, attention = multiplications(model, [[1, 2, 4], [1, 2, 3]], [3, 2])
    assert linear == 7 * 3 * a_layer + 5 * 8 * 10
    assert attention == (1 + 2 + 3 + 4 + 3 + 4 + 5) * 3 * 2 * 8


def test_a_sample_for_the_harness_is_of_batches_that_it_would_make():
    outputs = [Output("", prompt_tokens=size) for size in (5, 9, 1, 7, 3)]
    assert generation._batches(outputs, 2) == [[1, 3], [0, 4], [2]]


def test_an_unknown_row_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["proof"])
    assert "there is no row proof" in capsys.readouterr().err


def test_a_ratio_holds_from_its_target_up():
    assert [Ratio("", "", ours, 8, 4).holds for ours in (1, 2, 2.1)] == [True, True, False]


def test_work_with_no_target_holds_only_if_it_is_right():
    assert [Ratio("", "", 9, 1, None, "", right).holds for right in (True, False)] == [True, False]
