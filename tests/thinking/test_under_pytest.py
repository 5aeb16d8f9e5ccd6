"""The thinking check in a project that `reasoncheck init` made."""

from tests.support.project import Project, pair_row, write_rows
from tests.thinking import planted


def test_pairs_problems_and_questions_are_batched_alike_for_every_n(tmp_path):
    project = Project(tmp_path)
    assert project.reasoncheck("init", ".").code == 0
    write_rows(tmp_path / "pairs.jsonl", map(pair_row, range(6)))
    write_rows(tmp_path / "sums.jsonl", planted.sums(6))
    project.write(
        "pytest.ini",
        """
        [pytest]
        rc_model = python:tests.thinking.planted:Backend
        rc_pairs = pairs.jsonl
        rc_questions = sums.jsonl
        rc_proof_count = 6
        rc_proof_hops = 2
        rc_proof_shots = 0
        """,
    )
    asked = ("evals/test_thinking.py", "--rc-thinking-cases=18", "--rc-gate=thinking.gain >= 10%")
    alone, spread = (project.pytest(*asked, f"-n{n}", out=f"run{n}") for n in (0, 2))
    assert (alone.code, spread.code) == (0, 0), (alone, spread)
    assert alone.records == spread.records
    assert {case["of"] for case in alone.records} == {"counterfactual", "proofs", "questions"}
    assert alone.counts("thinking.accuracy_at[share=50]") == alone.counts("thinking.followed")
    assert alone.counts("thinking.followed") == (18, 18)
