"""The pairs that the settings name. Each source is built once, into a file keyed by content."""

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

import reasoncheck
from reasoncheck.cases.files import read_rows
from reasoncheck.checks.counterfactual import chains, generator
from reasoncheck.checks.counterfactual.asking import with_controls
from reasoncheck.checks.counterfactual.building.builder import Builder
from reasoncheck.checks.counterfactual.options import PairOptions
from reasoncheck.checks.counterfactual.pair import Pair, pair_from_row
from reasoncheck.core.atomic import atomic_text
from reasoncheck.core.check import CaseSet, Origin
from reasoncheck.core.digest import digest, file_digest
from reasoncheck.core.errors import UsageError
from reasoncheck.core.phrases import tallied
from reasoncheck.core.row import Row
from reasoncheck.core.run_options import RunOptions
from reasoncheck.core.screen import no_download_bars_in_logs
from reasoncheck.core.settings import Settings

_HOTPOTQA = "hotpotqa/hotpot_qa"
_2WIKI = "framolfese/2WikiMultihopQA"
DATASETS = {
    "hotpotqa": (_HOTPOTQA, "distractor/validation-*.parquet"),
    "hotpotqa:train": (_HOTPOTQA, "distractor/train-*.parquet"),
    "2wiki": (_2WIKI, "data/validation-*.parquet"),
    "2wiki:train": (_2WIKI, "data/train-*.parquet"),
}


def dataset_files(name: str) -> list[Path]:
    """A data set's files in the hub's cache, downloaded if need be."""
    from huggingface_hub import snapshot_download

    repository, pattern = DATASETS[name]
    remedy = "Check the network and HF_HUB_OFFLINE, or give --rc-pairs a file."
    try:
        with no_download_bars_in_logs():
            folder = snapshot_download(repository, repo_type="dataset", allow_patterns=[pattern])
    except Exception as error:  # the hub's HTTP client has errors of its own
        cause = (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(". ")
        raise UsageError(f"{name}: cannot download {repository} ({cause}). {remedy}") from None
    files = sorted(Path(folder).glob(pattern))
    if not files or not files[0].stem.endswith(f"-of-{len(files):05d}"):
        raise UsageError(f"{name}: {repository} did not give all of {pattern}. {remedy}")
    return files


class Supply(NamedTuple):
    """Rows to build pairs from. `dataset` names them in the breakdown of that name."""

    name: str
    dataset: str
    sha256: str
    rows: Callable[[], Iterator[Row]]


def load_pairs(settings: Settings, work: Path) -> CaseSet[Pair]:
    """Every pair, as a stream. Once a source is built in `work`, reading it needs no spaCy."""
    options, run = settings.of(PairOptions), settings.of(RunOptions)
    supplies = [supply_of(name) for name in options.pairs]
    if not supplies:
        supplies = [_built_in(run)]
        # The built-in suites are the same wherever they run, so NER has no part in them.
        options = replace(options, pair_entities="rules")
    common = run.preset != "comparison-study"
    built = [_built(supply, Builder(options, common_terms=common), work) for supply in supplies]
    pairs = (with_controls(pair, options.pair_control) for path, _ in built for pair in _read(path))
    return CaseSet(pairs, [origin for _, origin in built])


def supply_of(name: str) -> Supply:
    """A file, or else a data set on the hub."""
    path = Path(name)
    if name not in DATASETS or path.is_file():
        return _file(path)
    files = dataset_files(name)
    digests = [file_digest(file) for file in files]
    sha256 = digests[0] if len(files) == 1 else digest(digests)
    return Supply(
        name, name.partition(":")[0], sha256, lambda: (r for file in files for r in read_rows(file))
    )


def write_pairs(supply: Supply, builder: Builder, path: Path) -> tuple[Origin, int]:
    """Write a source's pairs as JSON Lines, and count them. None at all is a UsageError."""
    count = 0
    with atomic_text(path) as file:
        for pair in builder.build(supply.rows(), supply.dataset):
            file.write(json.dumps(pair.to_row(), ensure_ascii=False) + "\n")
            count += 1
        if not count:
            reasons = tallied(builder.left_out)
            raise UsageError(
                f"{supply.name} gives no pair. Records left out: {reasons}. A record needs a "
                'question such as "Who is older, A or B?" whose answer is A or B; '
                "--rc-pair-term adds terms."
            )
    left_out = dict(builder.left_out.most_common())
    notes = tuple(builder.omissions.notes(supply.name, count))
    return Origin(supply.name, supply.sha256, builder.method, left_out, notes), count


def _file(path: Path) -> Supply:
    try:
        sha256 = file_digest(path)
    except OSError as error:
        raise UsageError(
            f"{path}: cannot read it ({error.strerror}). Give a file of comparison records or "
            f"pairs, or one of {', '.join(DATASETS)}."
        ) from None
    dataset = Path(path.name.removesuffix(".gz")).stem
    return Supply(path.name, dataset, sha256, lambda: read_rows(path))


def _built_in(run: RunOptions) -> Supply:
    if run.suite == "smoke":
        return _file(run.fixtures_folder / "pairs.json")._replace(dataset="smoke")
    if run.suite == "hard":
        records, version = [pair.to_row() for pair in chains.generate_chains()], chains.VERSION
    else:
        records = list(generator.generate_records(generator.RELEASE_SIZE, generator.RELEASE_SEED))
        version = generator.VERSION
    name = f"{run.suite} suite, version {version}"
    return Supply(name, run.suite, digest(records), lambda: (Row(r, name) for r in records))


def _built(supply: Supply, builder: Builder, work: Path) -> tuple[Path, Origin]:
    key = digest(supply.name, supply.dataset, supply.sha256, builder.identity, _builder_version())
    path = work / f"pairs-{key[:32]}.jsonl"
    note = path.with_suffix(".json")
    work.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        origin = _noted(note, path)
        if origin is None:
            origin, _ = write_pairs(supply, builder, path)
            with atomic_text(note) as file:
                json.dump({"origin": asdict(origin), "pairs_sha256": file_digest(path)}, file)
    return path, origin


def _noted(note: Path, path: Path) -> Origin | None:
    """The origin of pairs that were built before, unless either file is missing or damaged."""
    try:
        noted = json.loads(note.read_bytes())
        origin = Origin(**noted["origin"] | {"notes": tuple(noted["origin"]["notes"])})
        return origin if noted["pairs_sha256"] == file_digest(path) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _read(path: Path) -> Iterator[Pair]:
    with path.open("rb") as file:
        for line in file:
            yield pair_from_row(Row(json.loads(line), path.name))


@cache
def _builder_version() -> str:
    package = Path(reasoncheck.__file__).parent
    files = sorted([*package.glob("checks/counterfactual/**/*.py"), *package.glob("cases/*.py")])
    return digest(reasoncheck.__version__, [file_digest(path) for path in files])
