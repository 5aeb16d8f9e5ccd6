from hypothesis import given
from hypothesis import strategies as st

from reasoncheck.cases.sampling import sample_units, shard_of

UNITS = st.lists(st.sampled_from("abcdefghij"), max_size=20)


@given(UNITS, st.integers(0, 20), st.integers(0, 3))
def test_a_sample_keeps_to_its_limit_nests_and_ignores_order(units, limit, seed):
    chosen = sample_units(units, limit, seed)
    assert sum(unit in chosen for unit in units) <= limit
    assert chosen == sample_units(reversed(units), limit, seed)
    assert chosen <= sample_units(units, limit + 1, seed)


def test_samples_and_shards_are_the_same_in_every_release():
    names = [f"case-{number}" for number in range(12)]
    assert sorted(sample_units(names, 3, 0)) == ["case-1", "case-2", "case-7"]
    assert sample_units(names, 3, 1) != sample_units(names, 3, 0)
    assert [shard_of(name, 3) for name in names] == [3, 3, 2, 1, 1, 1, 2, 2, 3, 2, 2, 3]
