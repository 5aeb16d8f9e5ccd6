"""The thinking check's curve, and what one of its cases opens to."""

from tests.thinking import planted
from tests.thinking.test_runs import run


def test_the_curve_is_drawn_and_a_thought_has_the_answer_at_each_cut(reader, tmp_path):
    model = planted.thinker(planted.works_it_out, concludes_at=5)
    found = run(model, 6, out=tmp_path / "run")
    page = reader.open_file(tmp_path / "run/report.html")
    curve = page.locator("figure.of-curve")
    assert "thinking tokens" in curve.text_content()
    assert curve.locator("circle").count() == curve.locator("line.span").count() > 5
    assert curve.locator(".level line").count() > 0
    own = reader.evidence(found.cases[0]["id"]).locator(".panel").first
    tones = own.locator(".badge").evaluate_all("all => all.map(badge => badge.classList[1])")
    assert tones == ["bad", "bad", "good", "good", "good"]
    assert ["So it is" in part for part in own.locator("pre").all_inner_texts()] == [0, 1, 0, 0]
