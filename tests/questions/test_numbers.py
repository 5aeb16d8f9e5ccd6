"""New numbers give a question whose key is right, or none at all."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reasoncheck.checks.questions.check import CHECK
from reasoncheck.checks.questions.renumbering import renumbered
from reasoncheck.core.dice import Dice
from tests.questions.helpers import load
from tests.support import needs


def made(question, solution, seeds=12):
    key = re.findall(r"=([\d.]+)>>", solution)[-1]
    every = (renumbered(question, solution, key, Dice(seed)) for seed in range(seeds))
    return [new for new in every if new]


def numbers_in(text):
    return [float(n.replace(",", "")) for n in re.findall(r"\d[\d,]*(?:\.\d+)?", text)]


@settings(max_examples=60)
@given(*[st.integers(2, 14)] * 4)
def test_the_key_is_what_the_new_question_asks_even_where_values_coincide(a, b, c, d):
    question = (
        f"Ann has {a} spiders and {b} jars. She buys {c} more spiders, and each jar has {d} ants. "
        "Her spiders have how many legs more than she has ants?"
    )
    key = 8 * (a + c) - b * d
    solution = f"<<{a}+{c}={a + c}>> <<8*{a + c}={8 * (a + c)}>> <<{b}*{d}={b * d}>> "
    solution += f"<<{8 * (a + c)}-{b * d}={abs(key)}>>"
    for new in made(question, solution, seeds=2):
        a, b, c, d = numbers_in(new.question)
        assert int(new.answer) == 8 * (a + c) - b * d != key


def test_numbers_keep_their_size_and_spelling_and_steps_stay_whole():
    question = "A $1,200.00 prize is shared by 6 people, who each spend $35. What has each left?"
    every = made(question, "<<1200/6=200>> <<200-35=165>>")
    assert len({new.question for new in every}) > 8
    for new in every:
        prize, people, spent = numbers_in(new.question)
        assert re.match(r"An? \$1,\d00\.00 prize is shared by [4-8] people", new.question)
        assert prize % people == 0
        assert int(new.answer) == prize / people - spent != 165
        assert new.solution.endswith(f"={new.answer}>>\n#### {new.answer}")


@pytest.mark.parametrize(
    ("question", "solution", "kept"),
    [
        ("Bo has 60 jobs of 3 hours. How many minutes?", "<<3*60=180>> <<180*60=10800>>", "60 j"),
        ("Of 80 pens, 25% are red. How many?", "<<80*25/100=20>>", "25%"),
        ("Bo bakes 5 pies of 8 bits. The five pies have how many?", "<<5*8=40>>", "5 pies"),
        ("Bo works from 2 PM to 9 PM at $15. Pay?", "<<9-2=7>> <<7*15=105>>", "2 PM to 9 PM"),
        ("Bo was born in 1990, Al 14 years on. When?", "<<1990+14=2004>>", "1990"),
        ("A peck equals 9 kilos. And 13 pecks?", "<<9*13=117>>", "equals 9"),
        ("Bo runs 13, 17 and 21 km. The mean of the 3 runs?", "<<(13+17+21)/3=17>>", "3 runs"),
        (
            "Bo ran 14 km, then 19, then 27. What is the mean of the 3 runs?",
            "<<14+19=33>> <<33+27=60>> <<60/3=20>>",
            "3 runs",
        ),
        (
            "Of 23 pets, 14 are cats and 9 dogs. Each pet eats 21 g, and each cat 3 g more than "
            "that, less one gram a dog. How much?",
            "<<23*21=483>> <<14*3=42>> <<483+42-9=516>>",
            "23 pets, 14 are cats and 9 dogs",
        ),
    ],
    ids=["constant", "percent", "twice", "clock", "year", "unit", "mean", "chain", "total"],
)
def test_a_number_in_doubt_is_held(question, solution, kept):
    every = made(question, solution)
    assert every or "21 km" in question
    assert all(kept in new.question for new in every)


def test_an_amount_stays_within_its_unit():
    every = made("Bo works 22 hours a day for $90 each. Pay?", "<<22*90=1980>>", seeds=30)
    assert max(numbers_in(new.question)[0] for new in every) == 23


@pytest.mark.parametrize(
    ("question", "solution"),
    [
        ("Bo has 60 cups in packs of 15, at $4. Cost?", "60/15 = 4 packs\n<<4*4=16>>"),
        ("Bo and 13 friends pay $20 each. Cost?", "<<14*20=280>>"),
        ("Bo has 17 red and 19 blue pens, 36 in all. The gap?", "<<19-17=2>>"),
        ("Bo has 17 red and 19 blue pens. How many?", "<<17+19=37>>"),
        ("Bo may earn 17 or 19 times $30. The best?", "<<17*30=510>> <<19*30=570>>"),
        ("At least how many vans of 15 seats take 90 people?", "<<90/15=6>>"),
        ("Bo has 17 pens. Twice that?", "x=<<34=34>>"),
        ("What is 19 to the power 19, less 17?", "<<19**19**19-17=2>>"),
        ("Bo has 17 pens. How many?", "<<__import__('os').getpid()=17>>"),
    ],
    ids=[
        "unmarked",
        "derived",
        "unused",
        "wrong",
        "choice",
        "rounding",
        "algebra",
        "power",
        "code",
    ],
)
def test_a_solution_that_does_not_show_all_its_working_gives_none(question, solution):
    assert made(question, solution) == []


def test_a_last_step_that_is_not_the_key_gives_none():
    assert renumbered("17 and 19 and one more?", "<<17+19=36>> and one", "37", Dice()) is None


def test_a_quarter_of_gsm8k_gets_new_numbers():
    cases = load(needs.shared("questions/gsm8k.jsonl"))
    varied = [(case, new) for case in cases if (new := CHECK.variants(case).get("numbers"))]
    assert len(varied) >= len(cases) / 4
    assert all(new.answer != case.answer and new.question != case.question for case, new in varied)
