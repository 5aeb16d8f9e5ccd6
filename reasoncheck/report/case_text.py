"""One case as a terminal shows it: what was asked, replied and graded, and how to run it again."""

from collections.abc import Iterator
from itertools import takewhile, zip_longest

from reasoncheck.core.printable import printable
from reasoncheck.core.record import Record
from reasoncheck.core.view import Exchange
from reasoncheck.report.marking import Part, marked_parts
from reasoncheck.report.provenance import is_in_memory, rerun_command
from reasoncheck.report.shortening import LongText, without_middle
from reasoncheck.results.catalog import Catalog
from reasoncheck.results.run import Manifest

_MOST_CHARACTERS = 400
_WHERE = "reasoncheck show --whole prints them."


def case_text(
    catalog: Catalog,
    record: Record,
    before: Record | None,
    manifest: Manifest,
    *,
    whole: bool = False,
) -> str:
    """`before` is the baseline's record. Long shots and thinking are shortened unless `whole`.

    No line can steer a terminal or a CI log.
    """
    return "\n".join(map(printable, _lines(catalog, record, before, manifest, whole)))


def _lines(
    catalog: Catalog, record: Record, before: Record | None, manifest: Manifest, whole: bool
) -> Iterator[str]:
    view = catalog.view_of(record.check)
    yield f"{record.check} case {record.id}"
    yield f"  this run: {_outcome(record)}"
    if before:
        yield f"  baseline: {_outcome(before)}"
    now, earlier = (view.exchanges(r) if r and r.graded else () for r in (record, before))
    if not now and not earlier and view.question(record) != record.id:
        yield from ("", *_block("Question", view.question(record)))
    above = ""
    for number, (new, old) in enumerate(zip_longest(now, earlier), 1):
        asked = new or old
        of = f" {number} of {count}" if (count := max(len(now), len(earlier))) > 1 else ""
        title = f"Prompt{of}" if asked.prompt else f"Question{of} (the exact prompt was not stored)"
        yield from ("", *_block(title, _prompt(asked, above, whole)))
        above = _given(asked)
        if new and old and new.prompt and old.prompt not in ("", new.prompt):
            yield from _block("The baseline's prompt differs", _prompt(old, above, whole))
        if asked.expected:
            yield from _block("Expected", asked.expected)
        if new:
            yield from _reply("This run's reply" if before else "Reply", new, record, whole)
        if old and new and (old.reply, old.grades) == (new.reply, new.grades):
            yield "The baseline's reply is the same."
        elif old and before:
            yield from _reply("The baseline's reply", old, before, whole)
    if "\n" in (failure := str(record.data.get("failure") or "").strip()):
        yield from ("", *_block("Failure", failure))
    yield from ("", *_rerun(catalog, record, manifest))


def _outcome(record: Record) -> str:
    cause = f" ({record.cause})" if record.cause not in (None, "wrong") else ""
    return f"{record.status.upper()}{cause}. {record.explanation}"


def _given(exchange: Exchange) -> str:
    return exchange.prompt or f"{exchange.context}\n{exchange.question}".strip()


def _prompt(exchange: Exchange, above: str, whole: bool) -> str:
    """Without what the prompt `above` has shown, and with little of what precedes the case."""
    text = _given(exchange)
    if whole:
        return text
    both = zip(text.splitlines(True), above.splitlines(True), strict=False)
    shared = sum(len(line) for line, _ in takewhile(lambda two: two[0] == two[1], both))
    repeated = min(shared, max(text.rfind(exchange.question), 0))
    lead = ""
    if repeated > _MOST_CHARACTERS:
        lead, text = f"[... the same {repeated:,} characters as above]\n", text[repeated:]
    # A prompt may lay the context out otherwise. Where the case is not found, nothing is cut.
    context = exchange.context.strip() or exchange.question
    own = max(text.rfind(context if context in text else context[:80]), 0)
    return lead + without_middle(text[:own], _MOST_CHARACTERS, _WHERE) + text[own:]


def _reply(title: str, exchange: Exchange, record: Record, whole: bool) -> Iterator[str]:
    marked = (marked_parts(reply) for reply in record.replies if reply.text == exchange.reply)
    parts = next(filter(None, marked), [Part("plain", "", exchange.reply)])
    yield f"{title}:" if exchange.reply.strip() else f"{title} is blank."
    for kind, note, text in parts:
        is_folded = kind == "repeats" and not whole
        if note:
            yield f"  [{note}{f' {_WHERE}' * is_folded}]"
        if text.strip() and not is_folded:
            yield from _barred(text if whole else LongText(text).cut(_MOST_CHARACTERS, _WHERE))
    most = len(exchange.grades) if whole else 100
    yield from (f"  > {line}" for line in exchange.grades[:most])
    if more := len(exchange.grades[most:]):
        yield f"  > [... {more:,} more. {_WHERE}]"


def _block(title: str, text: str) -> Iterator[str]:
    yield f"{title}:"
    yield from _barred(text)


def _barred(text: str) -> Iterator[str]:
    """The bar keeps a model's text from passing for ours, or for a command to a CI runner."""
    yield from (f"  | {line}".rstrip() for line in text.strip("\n").split("\n"))


def _rerun(catalog: Catalog, record: Record, manifest: Manifest) -> Iterator[str]:
    if is_in_memory(manifest):
        yield "The model was in memory. To run this case alone, save it and give it for MODEL:"
    else:
        yield "To run this case alone:"
    lines = ["  "]
    for part in rerun_command(catalog, record, manifest):
        if len(lines[-1] + part) > 96 and lines[-1].strip():
            lines[-1:] = [f"{lines[-1]}\\", "    "]
        lines[-1] += f"{part} "
    yield from (line.rstrip() for line in lines)
