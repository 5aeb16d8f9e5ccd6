"""OpenMP is loaded with a short spin, unless the user has chosen."""

import os
import subprocess
import sys

import pytest

from reasoncheck.core import threads
from tests.support import needs

BUILDING = "reasoncheck.checks.counterfactual.building.pipeline"


@pytest.mark.parametrize("own", [{}, {"OMP_WAIT_POLICY": "ACTIVE"}, {"GOMP_SPINCOUNT": "7"}])
def test_the_setting_lasts_for_the_import_alone_and_yields_to_the_users(monkeypatch, own):
    monkeypatch.setattr(os, "environ", dict(own))
    monkeypatch.setattr(threads, "import_module", lambda _: dict(os.environ))
    assert threads.import_threaded("any") == (own or {"GOMP_SPINCOUNT": threads._SPINS})
    assert os.environ == own


@pytest.mark.skipif(sys.platform != "linux", reason="GNU OpenMP")
@pytest.mark.parametrize(
    ("library", "opening"),
    [
        ("torch", "import reasoncheck.models.hf"),
        ("spacy", f"from {BUILDING} import Pipeline; Pipeline(None).titles_in('Oslo?', ['Oslo'])"),
        ("llama_cpp", "from reasoncheck.models.llama.backend import llama; llama()"),
    ],
)
def test_whatever_loads_openmp_loads_it_that_way(library, opening):
    needs.module(library)
    plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    command = [sys.executable, "-c", opening]
    ran = subprocess.run(
        command, env=plain | {"OMP_DISPLAY_ENV": "VERBOSE"}, capture_output=True, check=True
    )
    assert f"GOMP_SPINCOUNT = '{threads._SPINS}'" in ran.stderr.decode()
