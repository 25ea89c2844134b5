"""Which facts in a graph can ever matter to a later test. All searches in the graph share this."""

from __future__ import annotations

from collections import Counter, defaultdict

from defectbot.flow.solver import Bits, Direction, Effect
from defectbot.ir.steps import Assign, Assume, Call, Graph, Return, Step
from defectbot.ir.values import Place, Value, places_in, variable_bits


class Relevance:
    def __init__(self, graph: Graph, returns_matter: bool) -> None:
        self._graph = graph
        self._returns_matter = returns_matter
        self.turns: dict[Step, int] = {}
        """A bit for each test, and for each call that could be the end of its path."""
        for block in graph.blocks:
            last_call = [step for step in block.steps if isinstance(step, Call)][-1:]
            for step in block.steps:
                if isinstance(step, Assume) or (step in last_call and last_call[0].result is None):
                    self.turns[step] = 1 << len(self.turns)
        sites = Counter(result for result, _ in {(call.result, call.token) for call in graph.calls})
        self.repeated_calls = {result for result, count in sites.items() if count > 1}
        self.single_calls = sites.keys() - self.repeated_calls
        self.bits = _BitsOfValues()
        self.consulted = self._consulted_places()
        later = Bits(graph, Direction.BACKWARD, self._test_effect)
        self.tested_later = [later.leaving(block) for block in graph.blocks]

    def _consulted_value(self, step: Step) -> Value:
        if isinstance(step, Assume):
            return step.condition
        return step.value if self._returns_matter and isinstance(step, Return) else None

    def _consulted_places(self) -> set[Place]:
        """A place tested once, and never given a value here, correlates with nothing."""
        tests: dict[Place, set[int]] = defaultdict(set)
        for step in self._graph.steps:
            if isinstance(step, Assume | Return):
                for place in places_in(self._consulted_value(step)):
                    tests[place].add(step.token)
        for step in reversed(self._graph.assignments * 2):
            if step.value is not None and step.place in tests:
                tests[step.place].add(~step.token)
                for place in places_in(step.value):
                    tests[place] |= tests[step.place]
        return {place for place, tokens in tests.items() if len(tokens) > 1}

    def _test_effect(self, step: Step) -> Effect | None:
        if isinstance(step, Assume | Return):
            return self.bits[self._consulted_value(step)], 0
        if isinstance(step, Assign):
            feeds = self.bits[step.value] if step.place in self.consulted else 0
            return feeds, 0 if step.place.path else step.place.variable.bit
        if isinstance(step, Call) and isinstance(step.result, Place):
            return 0, step.result.variable.bit
        return None


class _BitsOfValues(dict[Value, int]):
    def __missing__(self, value: Value) -> int:
        self[value] = bits = variable_bits(value)
        return bits


def relevance_in(graph: Graph, returns_matter: bool) -> Relevance:
    key = Relevance, returns_matter
    if key not in graph.derived:
        graph.derived[key] = Relevance(graph, returns_matter)
    found = graph.derived[key]
    assert isinstance(found, Relevance)
    return found
