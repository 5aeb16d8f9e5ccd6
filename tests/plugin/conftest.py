import shutil

import pytest

from tests.support.project import HOLDS, Project


@pytest.fixture
def project(tmp_path):
    return Project.of_pairs(tmp_path / "project")


@pytest.fixture(scope="session")
def a_passed_run(tmp_path_factory):
    ran = Project.of_pairs(tmp_path_factory.mktemp("passed")).pytest("evals", HOLDS)
    assert ran.code == 0, ran
    return ran.folder


@pytest.fixture
def after_a_pass(project, a_passed_run):
    """The project's run folder holds an earlier run that passed, and its cache is empty."""
    shutil.copytree(a_passed_run, project.folder / a_passed_run.name)


@pytest.fixture(params=[("-p", "no:xdist"), ("-n2",)], ids=["plain", "xdist"])
def mode(request):
    return request.param
