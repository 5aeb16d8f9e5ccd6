import json
from dataclasses import replace

from hypothesis import assume, given
from hypothesis import strategies as st

from reasoncheck.checks.counterfactual.asking import with_controls
from reasoncheck.checks.counterfactual.check import CHECK
from reasoncheck.checks.counterfactual.options import CONTROLS
from reasoncheck.checks.counterfactual.terms import STUDY_FLIPS
from reasoncheck.core.errors import UsageError
from reasoncheck.core.request import Output
from reasoncheck.core.row import Row
from tests.counterfactual.examples import build, graded, only_pair, pair, picked, record
from tests.counterfactual.test_replies import PICK_A, UNCLEAR, filled

any_text = st.text(st.characters(), max_size=40)
finishes = st.sampled_from(["stop", "length", None])
NAME_WORDS = "Ada Holt Émile Łuk First Later Older Last O'Neil Al-Din 2 Salt 李 Nera Verhagen"
names = st.lists(st.sampled_from(NAME_WORDS.split()), min_size=1, max_size=3).map(" ".join)
PIECES = (
    "Who Which Was Between is was born first older later more recently than not so before or and "
    "of out the a an , . ? : ( ) \" ' - -- \n <think> </think> answer Question: @0 \u0301 ﾞ İ ß ½ "
)
pieces = st.sampled_from([*PIECES.split(" "), *NAME_WORDS.split()]) | any_text
salad = st.lists(pieces, max_size=14).map(" ".join)
TEMPLATES = [
    "Who was born {term}, {a} or {b}?",
    "Was {a} or {b} born {term}?",
    "Between {a} and {b}, who died {term}?",
    "Which film came out {term} out of {a} and {b}?",
]


@given(names, names, st.sampled_from(TEMPLATES), st.sampled_from(list(STUDY_FLIPS)), st.booleans())
def test_only_the_term_changes_and_the_answers_trade_places(a, b, template, term, titled):
    assume(a != b)
    question = template.format(term=term, a=a, b=b)
    for answer, other in ((a, b), (b, a)):
        built = only_pair(record(question, answer, [a, b] if titled else []))
        assert built.question == question
        assert built.flipped_question == template.format(term=STUDY_FLIPS[term], a=a, b=b)
        assert (built.answer, built.flipped_answer) == (answer, other)
        assert (built.term_of(False), built.term_of(True)) == (term, STUDY_FLIPS[term])
        assert built.position == ("first" if answer == a else "second")


@given(salad, st.sampled_from(TEMPLATES), salad, salad, st.lists(salad, max_size=3))
def test_no_text_crashes_the_builder(prefix, template, a, b, titles):
    for question in (prefix, prefix + template.format(term="first", a=a, b=b)):
        try:
            pairs, left_out = build(record(question or "?", a, titles))
        except UsageError as error:
            assert "is not JSON" in str(error)  # noqa: PT017 - an answer may look like a list
            continue
        assert len(pairs) + sum(left_out.values()) == 1
        for built in pairs:
            assert built.answer in built.question
            assert built.flipped_answer in built.flipped_question
            assert CHECK.case_from_row(Row(built.to_row(), "")) == built


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | any_text,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["title", "sentences", "text", "spans"]), inner)
    ),
    max_leaves=6,
)


@given(st.sampled_from(["answer", "context", "supporting_facts", "id", "type"]), json_values)
def test_a_field_of_any_shape_is_read_or_refused_with_its_place(key, value):
    try:
        pairs, left_out = build({**record(), key: value})
    except UsageError as error:
        assert str(error).startswith("record 1: ")  # noqa: PT017 - not every value is refused
    else:
        assert len(pairs) + sum(left_out.values()) == 1


@given(names, names, salad | st.sampled_from(PICK_A + UNCLEAR), st.booleans(), finishes, st.data())
def test_swapping_the_entities_swaps_the_verdict(a, b, reply, flipped, finish, data):
    assume(a != b)
    if reply in PICK_A + UNCLEAR:
        reply = filled(reply, a, b)[: data.draw(st.integers(1, 120))]
    case = pair(a, b)
    swapped = replace(case, answer=b, flipped_answer=a)
    for scoring in ("default", "study"):
        verdicts = [picked(reply, c, flipped, finish, scoring=scoring) for c in (case, swapped)]
        assert verdicts[0] == verdicts[1]


@given(names, names, st.booleans(), st.sampled_from(["{}", "\n{}.", "**{}**", "Answer: {}"]))
def test_a_name_alone_picks_its_entity(a, b, flipped, form):
    assume(a != b)
    assert picked(form.format(a), pair(a, b), flipped) == a


@given(salad, salad, salad, salad, salad, finishes)
def test_no_text_crashes_the_scorer(question, flipped, one, other, reply, finish):
    fields = {
        "question": f"{question}?",
        "flipped_question": f"{flipped}!",
        "answer": f"{one}-",
        "flipped_answer": f"{other}+",
    }
    case = with_controls(CHECK.case_from_row(Row(fields, "")), CONTROLS)
    result = graded(case, *[Output(reply, finish), Output(one + reply, finish)] * 3)
    assert len(result.explanation.splitlines()) == 1
    assert case.id in case.label
    json.dumps(result.to_row(), allow_nan=False)
