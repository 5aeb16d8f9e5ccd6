"""What each kind of case opens to."""

from reasoncheck.core.record import Record
from tests.report import runs
from tests.report.runs import OLDER, YOUNGER


def test_a_pair_shows_both_questions_both_replies_and_the_prompts(reader):
    # The emoji is one character to Python and two to JavaScript.
    questions = {
        "question": f"🎬 Who is older, {OLDER} or {YOUNGER}?",
        "flipped_question": f"🎬 Who is younger, {OLDER} or {YOUNGER}?",
    }
    reader.open(runs.run_of([runs.pair("a", f"{OLDER}.", f"It is {OLDER}.", **questions)]))
    evidence = reader.evidence("a")
    assert evidence.locator("mark").all_inner_texts() == ["older", "younger"]
    assert evidence.locator(".question").all_inner_texts() == list(questions.values())
    assert evidence.locator(".panel pre").all_inner_texts() == [f"{OLDER}.", f"It is {OLDER}."]
    assert evidence.locator(".judgement").all_inner_texts() == [
        f"✓ Right picks {OLDER}",
        f"✕ Wrong picks {OLDER}",
    ]
    prompts = evidence.locator("details", has_text="The exact prompt").locator("pre")
    assert prompts.all_text_contents() == ["prompt 0 of a", "prompt 1 of a"]


def test_a_pair_shows_its_controls(reader):
    reordered = [f"Who is {term}, {YOUNGER} or {OLDER}?" for term in ("older", "younger")]
    record = runs.pair(
        "a", OLDER, YOUNGER, YOUNGER, YOUNGER, controls=["order"], reordered=reordered
    )
    reader.open(runs.run_of([record]))
    control = reader.evidence("a").locator("details", has_text="Control, order: same answer")
    assert all(question in control.text_content() for question in reordered)
    assert control.locator("pre").all_text_contents() == [YOUNGER, YOUNGER]


def test_a_proof_labels_each_step_beside_the_gold_proof(reader):
    reader.open(runs.run_of([runs.proof("a", runs.BRANCHES)]))
    evidence = reader.evidence("a")
    labels = [text.split()[1] for text in evidence.locator(".step .label").all_inner_texts()]
    assert labels == ["useful", "irrelevant", "irrelevant", "unsubstantiated"]
    [first] = evidence.locator(".step", has_text="First mistake: wrong branch").all_inner_texts()
    assert first.startswith("Each wimpus is hollow.")
    assert " ".join(evidence.locator(".step.gold").all_inner_texts()) == runs.GOLD
    own, gold = (steps.bounding_box() for steps in evidence.locator(".steps").all())
    assert own["x"] + own["width"] < gold["x"]
    assert "Wrong answer: False" in evidence.inner_text()


def test_the_step_that_failed_a_proof_is_marked_apart_from_a_harmless_wrong_branch(reader):
    detour = f"Each wimpus is hollow. Kit is hollow. {runs.RIGHT}"
    records = [
        runs.proof("invalid", runs.BRANCHES),
        runs.proof("detour", f"Kit is a wimpus. {detour}"),
        runs.proof("unfounded", f"Kit is not hollow. {runs.RIGHT}"),
        runs.proof("short", "Kit is a wimpus. True"),
    ]
    reader.open(runs.run_of(records))
    shown = {record.id: reader.evidence(record.id) for record in records}
    failed = {
        name: shown[name].locator(".failed > :first-child").all_inner_texts() for name in shown
    }
    assert failed == {
        "invalid": ["Kit is not brave."],
        "detour": [],
        "unfounded": ["Kit is not hollow."],
        "short": [],
    }
    assert "This step fails the proof. It is never taken back." in shown["unfounded"].inner_text()
    assert "never reaches its conclusion" in shown["short"].inner_text()
    assert "It took a wrong branch." in shown["detour"].inner_text()


def test_a_question_is_a_heat_map_with_its_partitions(reader):
    reader.open(runs.run_of([runs.saliency("a", term=-2.0), runs.saliency("b", error=9.0)]))
    evidence = reader.evidence("a-original")
    words = [text.split() for text in evidence.locator(".word").all_inner_texts()]
    assert words[1:4] == [
        ["is", "+0.25", "rest"],
        ["older", "−2.00", "term"],
        ["Ada", "n/a", "entity"],
    ]
    shades = evidence.locator(".word").evaluate_all(
        "words => words.map(word => parseFloat(word.style.getPropertyValue('--share')))"
    )
    assert shades[2] == 8 * shades[1] > shades[3] == 0
    assert "Aligned mean absolute score: term 2.00, rest 0.25" in evidence.inner_text()
    assert "+ moves the model towards the right name, and a word with −" in evidence.inner_text()
    assert "Inconclusive" in reader.evidence("b-original").inner_text()


def test_a_users_own_test_has_a_section_and_shows_its_exchanges(reader):
    records = [runs.users_test("test_a", "4"), runs.users_test("test_b", "5", "assert '5' == '4'")]
    page = reader.open(runs.run_of(records))
    assert "50.0%" in page.inner_text("#metrics [data-metric='sums.pass_rate']")
    shown = reader.evidence(records[1].id).locator(".panel pre").all_inner_texts()
    assert shown == ["assert '5' == '4'", "2+2?", "5"]


def test_an_unknown_check_shows_its_fields(reader):
    data = {"riddle": "What has keys?", "scores": [1, float("nan")], "outcome": "stumped"}
    record = Record("constructor", "r1", "missed", "It said a door.", "r1", "d", True, data)
    page = reader.open(runs.run_of([record]))
    text = reader.evidence("r1").inner_text()
    assert all(part in text for part in ("It said a door.", "What has keys?", '[1,"NaN"]'))
    assert page.locator("select[name=outcome] option").all_inner_texts() == ["All", "stumped (1)"]
