"""Which words of a question are positive, which negative, and which neither."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reasoncheck.checks.saliency.expectation import word_spans
from reasoncheck.core.errors import UsageError
from tests.saliency.cases import expectation


def words(case, partition):
    return " ".join(word.text for word in case.words if word.partition == partition)


def test_the_term_is_positive_and_the_rest_but_the_entities_negative():
    case = expectation()
    assert words(case, "positive") == "earlier"
    assert words(case, "negative") == "Who was born or"
    assert words(case, "entity") == "Ada Rook Bo Finch"


def test_a_term_of_two_words_is_two_positive_words():
    terms = ("more recently", "earlier")
    assert words(expectation(terms=terms), "positive") == "more recently"
    assert words(expectation(terms=terms, flipped=True), "positive") == "earlier"


def test_a_term_in_a_name_is_part_of_the_name():
    question, entities = "Did First Light or Dusk come {}?", ("First Light", "Dusk")
    case = expectation(question, ("first", "last"), entities)
    assert [word.start for word in case.words if word.partition == "positive"] == [29]
    assert words(case, "entity") == "First Light Dusk"


def test_an_entity_that_is_named_twice_is_never_negative():
    case = expectation("Of Ada Rook and Bo Finch, was Ada Rook or Bo Finch born {}?")
    assert words(case, "negative") == "Of and was or born"


def test_words_hold_their_accents_and_inner_marks():
    text = "Zoe\u0308's co-star (U.S.), 1,500 _ किताब?"
    spelled = [text[a:b] for a, b in word_spans(text)]
    assert spelled == ["Zoe\u0308's", "co-star", "U.S", "1", "500", "किताब"]


@given(st.text())
def test_words_are_in_order_apart_and_hold_every_letter(text):
    covered = [at for start, end in word_spans(text) for at in range(start, end)]
    assert covered == sorted(set(covered))
    assert {at for at, character in enumerate(text) if character.isalpha()} <= set(covered)


def test_pairs_that_differ_in_names_and_terms_share_a_template():
    other = expectation("Who was born {}, Cy or Di Wren?", ("first", "last"), ("Di Wren", "Cy"))
    assert other.template == expectation().template == expectation(flipped=True).template
    assert expectation("Who died {}, Ada Rook or Bo Finch?").template != other.template


@pytest.mark.parametrize(
    ("stated", "flipped", "positive", "negative"),
    [
        ({"positive": ["born", "earlier"]}, False, "born earlier", "Who was or"),
        ({"positive": ["born", "earlier"]}, True, "born later", "Who was or"),
        ({"positive": ["Born  earlier"], "negative": None}, True, "born later", "Who was or"),
        ({"negative": ["who", "was"]}, True, "later", "Who was"),
        ({"positive": ["Rook"]}, False, "Rook", "Who was born earlier or"),
        ({"positive": ["earlier"], "flipped_positive": ["born"]}, True, "born", "Who was later or"),
    ],
)
def test_a_pair_may_state_its_own_partitions(stated, flipped, positive, negative):
    case = expectation(partitions=stated, flipped=flipped)
    assert (words(case, "positive"), words(case, "negative")) == (positive, negative)


def test_a_stated_word_is_not_looked_for_inside_a_name_when_it_stands_outside():
    question, entities = "Was Born Free or Dusk born {}?", ("Born Free", "Dusk")
    case = expectation(question, entities=entities, partitions={"positive": ["born"]})
    assert words(case, "positive") == "born"


@pytest.mark.parametrize(
    ("stated", "cause"),
    [
        ({"positiv": ["born"]}, 'unknown key "positiv"'),
        ({"positive": "born"}, "need a list"),
        ({"positive": [3]}, "need a list"),
        ({"positive": ["bor"]}, 'name "bor", which is not in'),
        ({"positive": ["born"], "negative": ["was born"]}, "both partitions"),
        ({"negative": []}, "no word"),
    ],
)
def test_partitions_that_do_not_fit_name_the_pair_and_the_cause(stated, cause):
    with pytest.raises(UsageError, match=f"pair p: .*{cause}"):
        _ = expectation(partitions=stated).words


def test_other_partitions_make_another_case():
    assert expectation(partitions={"positive": ["born"]}).content != expectation().content


@pytest.mark.parametrize(
    ("names", "entities"),
    [
        ("Ada Rook or Bo Rook", ("ada rook", "bo rook")),
        ("The Lord of the Rings or The Rose", ("the lord of the rings", "the rose")),
        ("Rocky (1976 film) or Jaws (film)", ("Rocky", "Jaws")),
        ("Ada's or Bo’s", ("Ada", "Bo")),
    ],
)
def test_no_part_of_a_name_is_negative_or_in_the_template(names, entities):
    case = expectation(f"Which came {{}}, {names}?", entities=entities)
    assert words(case, "negative") == "Which came or"
    assert case.template == "which came <term> <entity> or <entity>"


def test_stated_partitions_make_no_new_template():
    stated = expectation(terms=("first", "last"), partitions={"positive": ["born"]})
    assert stated.template == expectation().template


def test_a_stated_word_that_is_also_the_term_keeps_its_other_places_when_flipped():
    question, stated = "Whose first film came {}, Ada Rook or Bo Finch?", {"positive": ["first"]}
    case = expectation(question, ("first", "last"), flipped=True, partitions=stated)
    assert words(case, "positive") == "first last"
