"""Templates and static files, and the policy that keeps a page from making any request."""

import base64
import hashlib
import json
import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from reasoncheck.results import wording
from reasoncheck.results.estimate import Estimate

# The case list has its own use for these names, so a check's filter of such a name gets another.
_OUR_FILTERS = {"check", "status", "cause", "change", "lost", "gained", "gathered"}
_OUR_FILTERS |= {"text", "page", "case", "tags"}


def render(template: str, /, **values: object) -> Markup:
    """One of `templates/`, in which every value is escaped."""
    return Markup(_environment().get_template(template).render(values))


def static(*names: str | Path) -> Markup:
    """Files of `static/` or with a whole path, joined, to go inside a `<style>` or a `<script>`."""
    folder = Path(__file__).with_name("static")
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


def security_policy(scripts: Iterable[str] = ()) -> str:
    """A Content-Security-Policy under which only these scripts run, and nothing is fetched."""
    digests = (hashlib.sha256(script.encode()).digest() for script in scripts)
    allowed = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    scripts_source = allowed or "'none'"
    return (
        f"default-src 'none'; script-src {scripts_source}; style-src 'unsafe-inline'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(wording=wording, zip=zip, top_of=_top_of, cases_link=_cases_link)
    environment.filters.update(shown=_shown, css=_css_share, signed=_signed_points)
    return environment


def _top_of(estimate: Estimate, peers: Iterable[Estimate], marks: Iterable[float | None]) -> float:
    if estimate.quantity is None:
        return 1
    alike = [each for each in (estimate, *peers) if each.quantity == estimate.quantity]
    numbers = [*marks, *(each.value for each in alike), *(each.high for each in alike)]
    return 1.15 * max((n for n in numbers if n and math.isfinite(n)), default=1)


def _signed_points(share: float) -> str:
    return f"{share * 100:+.1f}".replace("-", "−") if share else "0.0"


def filter_name(name: str) -> str:
    """What a check's facet or breakdown is called in the page's address."""
    return f"own_{name}" if name in _OUR_FILTERS else name


def _cases_link(own: Mapping[str, str] = {}, /, **filters: str) -> str:
    filters |= {filter_name(name): value for name, value in own.items()}
    return f"#cases?{urlencode(filters, errors='replace')}"


def _css_share(share: float) -> str:
    return f"{min(max(share, 0), 1):.2%}"


def _shown(value: object) -> str:
    """A setting's value."""
    if value is None or value == [] or value == ():
        return "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
