"""The example of a reward trains a tiny model with TRL itself."""

import runpy

from tests.support.needs import ROOT
from tests.support.tiny_models import save_llama


def test_two_steps_of_grpo(tmp_path):
    example = runpy.run_path(ROOT / "examples/train_with_grpo.py")
    case = example["TASKS"][3].case
    replies = [f"{case.gold_proof} {case.answer}", case.answer, "Wait, let me check again. " * 40]
    completions = [[{"role": "assistant", "content": reply}] for reply in replies]
    assert example["sound_proof"](completions, task=[3] * 3) == [1, 0, -0.5]

    trainer = example["train"](str(save_llama(tmp_path / "tiny")), str(tmp_path / "out"), 2, 8)
    logged = [entry for entry in trainer.state.log_history if "rewards/sound_proof/mean" in entry]
    assert [entry["step"] for entry in logged] == [1, 2]
    assert (tmp_path / "out/model.safetensors").exists()
