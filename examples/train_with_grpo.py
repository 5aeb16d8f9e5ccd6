"""Train a model with TRL's GRPO, rewarding the proofs in which every step follows.

pip install trl
python examples/train_with_grpo.py HuggingFaceTB/SmolLM2-135M-Instruct --steps=2
"""

import argparse

import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer

import reasoncheck

# Train on a seed of your own, so that the suites' problems stay unseen for the release gate.
TASKS = reasoncheck.tasks("proofs", proof_count=200, proof_seed=7, proof_shots=0)


def sound_proof(completions, task, **_):
    """TRL hands over each column of the data set, and each reply as a list of one message."""
    replies = (messages[-1]["content"] for messages in completions)
    grades = (TASKS[at].grade(reply) for at, reply in zip(task, replies, strict=True))
    return [float(grade.passed) - 0.5 * grade.looped for grade in grades]


def train(model, out, steps, max_tokens):
    rows = [{"prompt": task.prompts[0], "task": at} for at, task in enumerate(TASKS)]
    config = GRPOConfig(
        out,
        max_steps=steps,
        num_generations=4,
        per_device_train_batch_size=4,
        max_completion_length=max_tokens,
        logging_steps=1,
        bf16=torch.cuda.is_available(),
    )
    trainer = GRPOTrainer(model, sound_proof, config, train_dataset=Dataset.from_list(rows))
    trainer.train()
    trainer.save_model()
    return trainer


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="a hub id or a folder")
    parser.add_argument("--out", default="grpo-model")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--max-tokens", type=int, default=128)
    train(**vars(parser.parse_args()))
