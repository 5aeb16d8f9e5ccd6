import pytest

from tests.support.project import Project


@pytest.fixture
def project(tmp_path):
    return Project.of_pairs(tmp_path / "project")


@pytest.fixture(params=[("-p", "no:xdist"), ("-n2",)], ids=["plain", "xdist"])
def mode(request):
    return request.param
