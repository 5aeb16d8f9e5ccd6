"""The docs' examples are run, in a folder that `reasoncheck init` made.

A scripted back end stands in for every model, and made-up files for the reader's own.
"""

import configparser
import re
import shlex
import shutil
import subprocess

import pytest

from reasoncheck import registry
from reasoncheck.cases.files import read_rows
from reasoncheck.cli import main
from reasoncheck.results.gate_syntax import parse_gates
from tests.docs import options_page
from tests.questions.helpers import hashes, lm_eval, sums, write
from tests.support import needs
from tests.support.project import SCRIPTED, Project

PAGES = [needs.ROOT / "README.md", *sorted(needs.ROOT.glob("docs/**/*.md"))]
RELEASED = sorted(needs.ROOT.glob("tests/formats/second-release/docs/*.md"))
KINDS = {"query": "proofs", "subject": "questions"}
LOG = """\
Q: Ida is a glorp. Every glorp is shiny. True or false: Ida is shiny.
A:

Predicted answer: Ida is shiny. True

Expected answer: Ida is a glorp. Every glorp is shiny. Ida is shiny.
 True
n: 1, (beta prior) mean: 0.5
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    split = [shlex.split(line, comments=True) for line in lines]
    return [words for words in split if words and words[0] in ("pytest", "reasoncheck")]


def as_run_here(words, page):
    """Without what names another model or machine. Only today's pages pay for xdist's workers."""
    elsewhere = r"--rc-model=(?!python:)|--rc-ray-address|--rc-replicas"
    if page in RELEASED and words[0] == "pytest":
        elsewhere += "|-n$|auto$"
    return tuple(word for word in words if not re.match(elsewhere, word))


def commands_by_page():
    """A released page's command is left out if an earlier page runs it on the same files."""
    seen = set()
    for page in PAGES + RELEASED:
        files = tuple(blocks(page, "python"))
        own = dict.fromkeys(as_run_here(words, page) for words in commands(page))
        if due := [words for words in own if page in PAGES or (words, files) not in seen]:
            yield pytest.param(page, due, id="released-" * (page in RELEASED) + page.name)
        seen.update((words, files) for words in own)


def pages_with(found):
    """Today's pages, and those of the last release whose examples are no longer among them."""
    pages = {page.name: page for page in PAGES if found(page)}
    today = [found(page) for page in pages.values()]
    for page in filter(found, RELEASED):
        if found(page) not in today:
            pages[f"released-{page.name}"] = page
    return pytest.mark.parametrize("page", pages.values(), ids=pages)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def project(tmp_path, cache):
    project = Project(tmp_path)
    assert main(["init", str(tmp_path)]) == 0
    with (tmp_path / "pytest.ini").open("a") as ini:
        ini.write(f"rc_model = {SCRIPTED}\nrc_cache = {cache}\nrc_proof_shots = 0\n")
        ini.write("rc_limit = 10\n")
    project.script()
    for name in ("records.json", "hotpotqa"):
        shutil.copy(tmp_path / "fixtures/pairs.json", tmp_path / name)
    shutil.copy(tmp_path / "fixtures/proofs.jsonl", tmp_path / "problems.jsonl")
    project.write("llama_3hop.log", LOG)
    write(tmp_path / "ours.jsonl", sums(8))
    for name in ("lm-eval-before", "lm-eval-after"):
        lm_eval(tmp_path / name, sums(8), hashes)
    return project


def assert_reached_its_verdict(ran):
    """The scripted model fails gates, but nothing else may fail."""
    assert ran.code in (0, 1), ran
    assert "verdict: " in ran.text, ran
    assert not re.search("other than by a miss|test ran|not complete", ran.text), ran


@pytest.mark.parametrize(("page", "due"), list(commands_by_page()))
def test_commands(page, due, project):
    for source in blocks(page, "python"):
        named = re.match(r"# (\S+\.py)", source)
        project.write(named[1] if named else "evals/test_example.py", source)
    for program, *words in due:
        if words[0] == "compare" and words[1].startswith("runs/"):
            project.pytest("evals", "--rc-limit=2", out="one")
            for name in (word for word in words if word.startswith("runs/")):
                shutil.copytree(project.folder / "one", project.folder / name)
        if "--rc-baseline=last-release" in words and not (project.folder / "last-release").exists():
            shutil.copytree(project.folder / "lm-eval-before", project.folder / "last-release")
        if program == "pytest":
            assert_reached_its_verdict(project.pytest(*words))
        elif words[0] == "merge":
            assert_reached_its_verdict(project.reasoncheck(*words))
        else:
            ran = project.reasoncheck(*words)
            assert ran.code == 0, ran


@pages_with(lambda page: blocks(page, "json"))
def test_case_files(page, project):
    for source in blocks(page, "json"):
        cases = [row.fields for row in read_rows(project.write("case.json", source))]
        kind = next((kind for field, kind in KINDS.items() if field in cases[0]), "pairs")
        check = "counterfactual" if kind == "pairs" else kind
        ran = project.pytest(f"evals/test_{check}.py", f"--rc-{kind}=case.json", "--rc-partial")
        assert_reached_its_verdict(ran)
        assert [record["id"] for record in ran.records] == [case["id"] for case in cases]


@pages_with(lambda page: blocks(page, "ini"))
def test_ini_gates(page):
    for source in blocks(page, "ini"):
        ini = configparser.ConfigParser(interpolation=None)
        ini.read_string(source)
        gates = ini["pytest"]["rc_gate"].strip().splitlines()
        assert len(parse_gates(registry.catalog(), gates)) == len(gates)


@pages_with(lambda page: blocks(page, "yaml"))
def test_workflows(page, tmp_path):
    actionlint = needs.program("actionlint")
    for source in blocks(page, "yaml"):
        (tmp_path / "workflow.yml").write_text(source)
        checked = subprocess.run([actionlint, "workflow.yml"], cwd=tmp_path, capture_output=True)
        assert checked.returncode == 0, checked.stdout
        gates = re.findall(r'--rc-gate="(.*?)"', source)
        assert len(parse_gates(registry.catalog(), gates)) == len(gates)


def test_the_search_with_hypothesis_finds_the_smallest_problem(project):
    (source,) = (s for s in blocks(needs.ROOT / "docs/reference/api.md", "python") if "@given" in s)
    project.write("evals/test_search.py", source)
    project.env["PYTEST_ADDOPTS"] = "--hypothesis-seed=0"
    ran = project.pytest("evals/test_search.py", "--rc-partial")
    assert (ran.code, ran.records) == (1, []), ran
    assert "Ada is a wumpus. Every wumpus is red." in ran.text, ran


def test_every_page_is_linked_from_the_readme():
    readme, *pages = PAGES
    linked = re.findall(r"\]\((docs/[^)#]*)", readme.read_text())
    assert {page.relative_to(needs.ROOT).as_posix() for page in pages} <= set(linked)


def test_the_options_page_is_current():
    assert options_page.PAGE.read_text() == options_page.page(), "python -m tests.docs.options_page"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_flags_and_links_exist(page):
    known = set(re.findall(r"--rc-[a-z-]+", options_page.page()))
    named = set(re.findall(r"--rc-[a-z-]*[a-z](?![-a-z])", page.read_text()))
    assert named <= known
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]
