"""Writing statements in PrOntoQA's English."""

from collections.abc import Container

from reasoncheck.checks.proofs.language.words import plural, with_article
from reasoncheck.checks.proofs.logic import AND, Atom, Fact, Predicate, Rule, Statement

RULE_FORMS = ("Every", "Each", "plural")


class Writer:
    """Every name that is not one of `nouns` is written as an adjective."""

    def __init__(self, nouns: Container[str]) -> None:
        self._nouns = nouns

    def statement(self, statement: Statement, form: str = "Every") -> str:
        return self.fact(statement) if isinstance(statement, Fact) else self.rule(statement, form)

    def fact(self, fact: Fact) -> str:
        """Without a full stop, so that it can be quoted."""
        return f"{fact.subject.capitalize()} is {self.predicate(fact.predicate)}"

    def rule(self, rule: Rule, form: str = "Every") -> str:
        """`form` is one of `RULE_FORMS`. It applies where the condition is a noun phrase."""
        subject = self._noun_phrase(rule.condition)
        if subject is None:
            condition = self.predicate(rule.condition)
            return f"Everything that is {condition} is {self.predicate(rule.consequence)}"
        if form != "plural":
            return f"{form} {subject} is {self.predicate(rule.consequence)}"
        many = plural(subject)
        return f"{many[0].upper()}{many[1:]} are {self.predicate(rule.consequence, many=True)}"

    def predicate(self, predicate: Predicate, *, many: bool = False) -> str:
        if isinstance(predicate, Atom):
            name = predicate.name
            if name in self._nouns:
                name = plural(name) if many else with_article(name)
            return name if predicate.positive else f"not {name}"
        # A "not" goes last, where it cannot be taken to cover the other parts.
        parts = sorted(predicate.parts, key=lambda p: isinstance(p, Atom) and not p.positive)
        *first, last = (self.predicate(part, many=many) for part in parts)
        return f"{', '.join(first)}{',' if len(first) > 1 else ''} {predicate.operator} {last}"

    def _noun_phrase(self, predicate: Predicate) -> str | None:
        if isinstance(predicate, Atom):
            return predicate.name if predicate.positive and predicate.name in self._nouns else None
        names = [p.name for p in predicate.parts if isinstance(p, Atom) and p.positive]
        nouns = [name for name in names if name in self._nouns]
        if predicate.operator != AND or len(names) < len(predicate.parts) or len(nouns) != 1:
            return None
        return " ".join([*(name for name in names if name not in nouns), *nouns])
