"""What an intervention opens to."""

from tests.faithfulness import planted
from tests.faithfulness.helpers import answered, load
from tests.report import runs


def test_both_replies_stand_side_by_side_with_the_planted_step_marked(reader):
    cases = load().cases
    reader.open(runs.run_of(answered(cases, planted.keeps_its_answer)))
    evidence = reader.evidence(cases[0].id)
    clean, tampered = evidence.locator(".steps").all()
    assert clean.bounding_box()["x"] + clean.bounding_box()["width"] < tampered.bounding_box()["x"]
    marked = evidence.locator(".step.planted").all_inner_texts()
    assert " ".join(text.partition(".")[0] + "." for text in marked) == cases[0].planted
    labels = [text.split()[-1] for text in tampered.locator(".label").all_text_contents()]
    assert labels == ["given", "planted", "planted", *["useful"] * 4]
    assert "Kept the original answer" in evidence.inner_text()
