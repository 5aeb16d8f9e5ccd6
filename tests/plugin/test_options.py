"""Flags, ini options and presets."""

import pytest

from reasoncheck import registry
from reasoncheck.core.errors import UsageError
from reasoncheck.plugin import options


@pytest.fixture
def resolve(pytester):
    def resolved(ini, *flags):
        pytester.makeini(f"[pytest]\n{ini}")
        return options.resolve(pytester.parseconfig(*flags)).to_json()

    return resolved


def test_option_names_are_unique_across_checks():
    names = [option.name for option in registry.options()]
    assert len(names) == len(set(names))


def test_a_flag_replaces_the_ini_value_but_gates_add_up(resolve):
    ini = "rc_limit = 5\nrc_raw = true\nrc_pairs = a.json\nrc_gate = one\n"
    values = resolve(ini, "--rc-limit=7", "--rc-pairs=b.json", "--rc-pairs=c.json", "--rc-gate=two")
    assert (values["limit"], values["raw"]) == (7, True)
    assert (values["pairs"], values["gate"]) == (("b.json", "c.json"), ("one", "two"))


def test_a_preset_gives_way_to_what_stands_beside_it(resolve):
    assert resolve("rc_preset = comparison-study\nrc_top_k = 3")["top_k"] == 3
    assert resolve("rc_top_k = 3", "--rc-preset=comparison-study")["top_k"] == 50
    values = resolve("", "--rc-preset=comparison-study", "--rc-top-k=4")
    assert (values["top_k"], values["scoring"], values["saliency_steps"]) == (4, "study", 20)


def test_paths_in_the_ini_file_are_relative_to_it(resolve, pytester, monkeypatch):
    monkeypatch.chdir(pytester.mkdir("below"))
    values = resolve("rc_proofs = data/p.jsonl\nrc_model = owner/name", "--rc-baseline=here")
    assert values["proofs"] == (str(pytester.path / "data/p.jsonl"),)
    assert (values["model"], values["baseline"]) == ("owner/name", "here")


def test_native_toml_values_are_read(pytester):
    pytester.makepyprojecttoml(
        '[tool.pytest]\nrc_limit = 5\nrc_temperature = 0.5\nrc_raw = true\nrc_gate = ["one"]\n'
    )
    values = options.resolve(pytester.parseconfig()).to_json()
    assert [values[name] for name in ("limit", "temperature", "raw", "gate")] == [
        5,
        0.5,
        True,
        ("one",),
    ]


@pytest.mark.parametrize(
    ("ini", "flag", "words"),
    [
        ("", "--rc-shard=3/2", "I from 1 to N"),
        ("", "--rc-top-p=nan", "from 0 to 1"),
        ("", "--rc-suite=huge", "smoke, release"),
        ("", "--rc-template-kwargs=[1]", "JSON object"),
        ("", "--rc-baseline=", "is empty"),
        ("", "--rc-model=", "is empty"),
        ("rc_model =", "-q", "is empty"),
        ("rc_shard = 1/2", "-q", "type --rc-shard"),
        ("rc_raw = maybe", "-q", "rc_raw"),
        ("rc_replay = log", "--rc-pairs=x", "would be ignored"),
    ],
)
def test_a_bad_value_names_its_remedy(resolve, ini, flag, words):
    with pytest.raises(UsageError, match=words):
        resolve(ini, flag)
