"""The plugin is installed for every project in an environment, and must not disturb them."""

from tests.support.project import Project

UNRELATED = """
    import sys
    import pytest

    @pytest.fixture
    def model():
        return "mine"

    def pytest_generate_tests(metafunc):
        if "problem" in metafunc.fixturenames:
            metafunc.parametrize("problem", ["x"])

    @pytest.mark.parametrize("pair", [1, 2])
    def test_own_arguments(pair, model, problem):
        assert (model, problem) == ("mine", "x")

    @pytest.mark.parametrize("check, expectation", [(3, 3)])
    def test_more_of_them(check, expectation):
        assert check == expectation

    @pytest.mark.reasoning
    def test_own_marker():
        assert 1 == 2

    def test_nothing_heavy():
        heavy = {"torch", "spacy", "scipy", "numpy", "transformers", "pyarrow", "aiohttp"}
        assert not heavy & set(sys.modules)
        assert not [name for name in sys.modules if name.endswith(".check") and "reason" in name]
"""


def test_it_prints_nothing_writes_nothing_and_changes_no_exit_code(tmp_path, mode):
    project = Project(tmp_path / "project")
    project.write("test_mine.py", UNRELATED)
    (tmp_path / "home").mkdir()
    project.env |= {"XDG_CACHE_HOME": str(tmp_path / "home"), "PYTHONDONTWRITEBYTECODE": "1"}
    ran = project.pytest("-q", "-p", "no:cacheprovider", *mode)
    assert ran.code == 1
    assert "1 failed, 4 passed" in ran.text
    assert "reasoncheck" not in ran.text
    assert [path.name for path in project.folder.iterdir()] == ["test_mine.py"]
    assert not list((tmp_path / "home").iterdir())


def test_a_projects_unit_tests_are_not_held_to_its_suites_gates(project):
    project.write("tests/test_unit.py", "def test_unit(): assert True")
    ran = project.pytest("tests", "-o", "rc_gate=counterfactual.consistency >= 99%")
    assert ran.code == 0
    assert not ran.folder.exists()


def test_another_plugins_check_fixture_still_serves_its_tests(tmp_path):
    project = Project(tmp_path)
    project.write("rival.py", "import pytest\n@pytest.fixture\ndef check(): return 'theirs'")
    project.write("test_mine.py", "def test_mine(check): assert check == 'theirs'")
    ran = project.pytest("-p", "rival")
    assert ran.code == 0, ran
    assert not ran.folder.exists()
