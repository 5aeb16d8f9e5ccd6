"""The benchmark's command runs, on a tiny model. No time is asserted."""

import os

import pytest

from benchmarks import generation
from benchmarks.__main__ import main
from benchmarks.ratio import Ratio


def test_it_prints_a_row_with_its_share_of_equal_outputs(llama, capsys, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(generation, "find_spec", lambda _: None)
    main(["pairs", "--scale=0.03", f"--model={llama}"])
    printed = capsys.readouterr()
    assert "| 2 pairs, supporting passages | `generate`, one at a time |" in printed.out
    assert "4 of 4 outputs equal" in printed.out
    assert "| not measured |  | 1.5×, missed | pip install lm_eval |" in printed.out


def test_an_unknown_row_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["proof"])
    assert "there is no row proof" in capsys.readouterr().err


def test_a_ratio_holds_from_its_target_up():
    assert [Ratio("", "", ours, 8, 4).holds for ours in (1, 2, 2.1)] == [True, True, False]
