"""A second reader and solver for generated problems, which shares no code with the grader.

A sentence becomes clauses over (word, polarity) literals, and a plain Davis-Putnam search decides
them.
"""

import re

_RULE = re.compile(
    r"Everything that is (.+?) is (.+)|(?:Every|Each) (.+?) is (.+)|(.+?) are (.+)", re.DOTALL
)


def sentences(text):
    return [sentence.strip() for sentence in text.split(".") if sentence.strip()]


def stem(word):
    """The same for a word and its plural."""
    word = {"bacteria": "bacterium"}.get(word.lower(), word.lower())
    return re.sub(r"(ies|ys?|e?s|e)$", "", re.sub(r"(pus|sh)(es)?$", r"\1_", word))


def phrase(text):
    """Whether it is a disjunction, and its literals."""
    literals = []
    for item in re.split(r",? (?:and|or) |, ", text):
        words = [word for word in item.split() if word not in ("a", "an", "not")]
        literals += [(stem(word), not item.startswith("not ")) for word in words]
    return " or " in text, literals


def parse(context):
    """Rules as (condition, consequence), and facts as (name, phrase), in the context's order."""
    rules, facts = [], []
    for sentence in sentences(context):
        if match := _RULE.fullmatch(sentence):
            rules.append(tuple(phrase(part) for part in match.groups() if part))
        else:
            facts.append(fact(sentence))
    return rules, facts


def fact(sentence):
    name, said = sentence.rstrip(".").split(" is ", 1)
    return name, phrase(said)


def asked(problem):
    """The individual and the literal of the query."""
    name, (_, [literal]) = fact(problem.query.split(": ")[1])
    return name, literal


def flip(literal):
    return literal[0], not literal[1]


def clauses(context, individual):
    def of(is_or, literals):
        return [set(literals)] if is_or else [{literal} for literal in literals]

    rules, facts = parse(context)
    found = [clause for name, said in facts if name == individual for clause in of(*said)]
    for (is_or, condition), consequence in rules:
        unmet = of(not is_or, [flip(literal) for literal in condition])
        found += [left | right for left in unmet for right in of(*consequence)]
    return found


def has_model(cnf):
    literals = set().union(*cnf)
    pure = {literal for literal in literals if flip(literal) not in literals}
    if pure:
        return has_model([clause for clause in cnf if not clause & pure])
    if not cnf:
        return True
    return any(
        has_model([clause - {flip(literal)} for clause in cnf if literal not in clause])
        for literal in sorted(min(cnf, key=len))
    )


def is_consistent(context):
    return all(has_model(clauses(context, name)) for name in dict(parse(context)[1]))


def entails(context, individual, literal):
    return not has_model([*clauses(context, individual), {flip(literal)}])


def answer(problem):
    name, literal = asked(problem)
    holds, fails = (entails(problem.context, name, each) for each in (literal, flip(literal)))
    return str(holds) if holds != fails else None
