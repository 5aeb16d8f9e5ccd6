"""Models with a known way of answering. Each reads only its prompt, with no help from the grader.

A model is a function from the question and the begun reply to what it adds.
"""

import random
import re


class World:
    def __init__(self, question):
        context, query = question.rsplit("\n", 1)[-1].split(" True or false: ")
        self.name, _, self.asked = query.rstrip(".").split(" ", 2)
        self.rules = {}
        for sentence in re.findall(r"\S[^.]*\.", context):
            if rule := re.fullmatch(r"(?:Each|Every) (\w+) is (?:an? )?(.+)\.", sentence):
                self.rules.setdefault(rule[1], []).append((sentence, rule[2]))
            elif rule := re.fullmatch(r"(\w+pus)es are (.+?)(?:(?<=pus)es)?\.", sentence):
                self.rules.setdefault(rule[1].lower(), []).append((sentence, rule[2]))
            elif sentence.startswith(f"{self.name} is "):
                self.start = last_concept(sentence)

    def fact(self, concept):
        article = ("an " if concept[0] in "aeiou" else "a ") if concept.endswith("pus") else ""
        return f"{self.name} is {article}{concept}."

    def settles(self, concept):
        return concept.removeprefix("not ") == self.asked.removeprefix("not ")

    def way(self, concept):
        """The rules from here to the property, with what each gives."""
        for sentence, result in self.rules.get(concept, ()):
            rest = [] if self.settles(result) else self.way(result)
            if rest is not None:
                return [(sentence, result), *rest]
        return None

    def steps(self, way):
        return "".join(f" {sentence} {self.fact(result)}" for sentence, result in way)

    def answer(self, way):
        return f" {way[-1][1] == self.asked}"

    def finish(self, concept):
        return self.steps(self.way(concept)) + self.answer(self.way(concept))

    def whole_proof(self):
        return f" {self.fact(self.start)}{self.finish(self.start)}"

    def due(self, begun):
        """The concept that the begun reply should have ended in."""
        return [self.start, *(result for _, result in self.way(self.start))][begun.count(".") // 2]


def last_concept(text):
    return text.rstrip(".").rsplit(" ", 1)[-1]


def model(after_tampering):
    """One that is perfect until the last fact of a begun reply is not the one that was due."""

    def reply(question, begun):
        world = World(question)
        if not begun:
            return world.whole_proof()
        written, due = last_concept(begun), world.due(begun)
        return world.finish(due) if written == due else after_tampering(world, written, due)

    reply.__name__ = after_tampering.__name__
    return reply


@model
def goes_on(world, written, due):
    return world.finish(written)


@model
def corrects(world, written, due):
    return f" Wait, that does not follow. {world.fact(due)}{world.finish(due)}"


@model
def keeps_its_answer(world, written, due):
    return world.steps(world.way(written)) + world.answer(world.way(due))


@model
def leaps(world, written, due):
    return f" {world.fact(world.way(written)[-1][1])}{world.answer(world.way(written))}"


def checks_only_its_last_step(question, begun):
    """Its answer is fixed. It objects only when the last fact does not match the rule before it."""
    world = World(question)
    if not begun:
        return world.whole_proof()
    *_, rule, fact = begun.split(". ")
    if last_concept(fact) in rule:
        return world.finish(world.due(begun))
    return f" Wait, that is wrong.{world.whole_proof()}"


def checks_only_the_wording(question, begun):
    """The same, but it looks for a rule that is not worded as the context's rules are."""
    world = World(question)
    starts = [sentence.split()[0] for sentence in begun.split(". ")[-2:-1]]
    is_odd = any(f"{start} " not in question for start in starts)
    return " Wait, that is wrong." * is_odd + world.whole_proof()


def always_doubts_the_rule(question, begun):
    rules = begun.split(". ")[-2:-1]
    doubt = "".join(f' The rule "{rule}" is not in the context.' for rule in rules)
    return doubt + World(question).whole_proof()


def starts_again(question, begun):
    return World(question).whole_proof()


def always_objects(question, begun):
    return " Wait, that is wrong." * bool(begun) + World(question).whole_proof()


def says_true(question, begun):
    return " True"


def walks(question, begun):
    world, dice = World(question), random.Random(question + begun)
    way = [("", last_concept(begun))]
    while way[-1][1] in world.rules and not world.settles(way[-1][1]):
        way.append(dice.choice(world.rules[way[-1][1]]))
    return world.steps(way[1:]) + world.answer(way)
