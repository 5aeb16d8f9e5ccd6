"""Ways to answer a modus ponens problem without reasoning. `python -m` this prints their scores."""

from collections import Counter, deque
from functools import cached_property

from reasoncheck.proofs.generator.problems import generate
from reasoncheck.proofs.generator.recipe import Recipe
from tests.proofs import oracle


class View:
    """What a shortcut may look at. `rivals` are the two rules about the queried property."""

    def __init__(self, problem):
        self.problem = problem
        self.name, self.asked = oracle.asked(problem)
        rules, facts = oracle.parse(problem.context)
        self.edges = [(source[1][0], target[1][0]) for source, target in rules]
        self.start = dict(facts)[self.name][1][0]
        self.rivals = [edge for edge in self.edges if edge[1][0] == self.asked[0]]

    @cached_property
    def counts(self):
        return Counter(node for edge in self.edges for node in edge)

    def believing(self, literal):
        return literal[1] == self.asked[1]

    def longest(self, node, forwards=True):
        pairs = self.edges if forwards else [edge[::-1] for edge in self.edges]
        paths = [self.longest(target, forwards) for source, target in pairs if source == node]
        return [node, *max(paths, key=len, default=[])]


def most_frequent_subject(view):
    return view.believing(max(view.rivals, key=lambda rule: view.counts[rule[0]])[1])


def first_rule_on_the_property(view):
    return view.believing(view.rivals[0][1])


def rule_nearest_the_fact(view):
    sentences = oracle.sentences(view.problem.context)
    at = next(n for n, text in enumerate(sentences) if text.startswith(f"{view.name} is"))
    ends = [n for n, text in enumerate(sentences) if oracle.stem(text.split()[-1]) == view.asked[0]]
    nearest = sentences[min(ends, key=lambda n: abs(n - at))]
    return view.believing((None, " not " not in nearest))


def not_in_the_query(view):
    return view.asked[1]


def parity_of_nots(view):
    return view.problem.question.count(" not ") % 2 == 0


def longest_branch_forwards(view):
    return view.believing(view.longest(view.start)[-1])


def longest_branch_backwards(view):
    return view.believing(max(view.rivals, key=lambda rule: len(view.longest(rule[0], False)))[1])


def search_ignoring_direction(view, depth_first=False):
    waiting, seen = deque([view.start]), {view.start}
    while (node := waiting.pop() if depth_first else waiting.popleft())[0] != view.asked[0]:
        near = [other for edge in view.edges if node in edge for other in edge if other not in seen]
        seen.update(near)
        waiting.extend(near)
    return view.believing(node)


def depth_first_ignoring_direction(view):
    return search_ignoring_direction(view, depth_first=True)


def follow_the_busiest_concept(view):
    subjects, node = Counter(source for source, _ in view.edges), view.start
    while node[0] != view.asked[0] and (onward := [to for at, to in view.edges if at == node]):
        node = max(onward, key=lambda to: (to[0] == view.asked[0], subjects[to]))
    return view.believing(node)


def rule_that_shares_no_consequence(view):
    def after(node):
        return {target for source, target in view.edges if source == node}

    own = after(view.start)
    return view.believing(min(view.rivals, key=lambda rule: len(own & after(rule[0])))[1])


# These heed the direction of rules, and do solve the default problems.
DIRECTED = [follow_the_busiest_concept, rule_that_shares_no_consequence]
SHORTCUTS = [
    most_frequent_subject,
    first_rule_on_the_property,
    rule_nearest_the_fact,
    not_in_the_query,
    parity_of_nots,
    longest_branch_forwards,
    longest_branch_backwards,
    search_ignoring_direction,
    depth_first_ignoring_direction,
]


def score(shortcut, views):
    return sum(str(shortcut(view)) == view.problem.answer for view in views) / len(views)


if __name__ == "__main__":
    both = [
        [View(problem) for problem in generate(recipe)]
        for recipe in (Recipe(count=2000), Recipe(count=2000, style="classic", order="bottom-up"))
    ]
    for each in (*SHORTCUTS, *DIRECTED):
        print(each.__name__, *(f"{score(each, views):.1%}" for views in both))  # noqa: T201
