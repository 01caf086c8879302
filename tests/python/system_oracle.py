"""The product chain of a system, built in plain Python from what docs/systems.md says.

It shares nothing with the code for systems. Channels are never merged, every order of dependents
is followed, and the result is a chain of transitions. Values are numbers or `im.Parameter`s.
"""

import itertools
import math
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import imarkov as im

#: A working channel's state is the number of stages that it has passed. One that is hidden has
#: the least coverage that finds it.
NEW, DOWN = 0, "down"
BEFORE_THE_START = -1
RULES = ("Dependency", "InSequence", "Exclusive")


class Hidden(NamedTuple):
    coverage: float


@dataclass(frozen=True, eq=False)
class Part:
    """A component, or with several channels a voting group. Its tests' coverages are numbers."""

    name: str
    detected: object = 0
    repair: object = None
    undetected: object = 0
    tests: tuple = ()
    probability: object = 0
    dormancy: object = 0
    stages: int = 1
    needed: int = 1
    channels: int = 1
    beta: object = 0
    staggered: bool = False
    kind = "Part"
    inputs = ()


@dataclass(frozen=True, eq=False)
class Gate:
    """A gate or a rule. Its kind is the name of the class in `im`."""

    name: str
    kind: str
    inputs: tuple
    count: int = 0
    strict: bool = False
    probability: object = 1


class Design(NamedTuple):
    top: object
    others: tuple = ()
    crews: int | None = None

    def nodes(self):
        """In the order of their first appearance, with inputs before their gates."""
        return list(dict.fromkeys(x for root in (self.top, *self.others) for x in _beneath(root)))

    def system(self):
        element = cache(lambda node: _element(node, [element(x) for x in node.inputs]))
        return im.System(element(self.top), others=map(element, self.others), crews=self.crews)


def _beneath(node, passes=lambda node: True):
    for each in node.inputs if passes(node) else ():
        yield from _beneath(each, passes)
    yield node


def _element(node, inputs):
    match node.kind:
        case "Part" if node.channels > 1:
            shared = ("undetected", "detected", "beta", "repair", "staggered", "dormancy")
            given = {name: getattr(node, name) for name in shared}
            return im.voting(node.name, node.needed, node.channels, test=node.tests, **given)
        case "Part":
            given = {name: getattr(node, name) for name in ("probability", "dormancy", "stages")}
            rate = node.undetected if node.tests else node.detected
            return im.Component(node.name, rate, node.repair, test=node.tests, **given)
        case "Not":
            return (~inputs[0]).named(node.name)
        case "AtLeast":
            return im.AtLeast(node.count, *inputs, name=node.name)
        case "PriorityAnd" | "PriorityOr":
            return getattr(im, node.kind)(*inputs, name=node.name, strict=node.strict)
        case "Dependency":
            return im.Dependency(*inputs, probability=node.probability)
    return getattr(im, node.kind)(*inputs, name=node.name)


class TooLarge(Exception):
    """The product has more states than were allowed."""


class Product:
    """A state is a tuple with an entry for each node.

    That of a part has the state of each channel, and that of a spare gate the place of its unit.
    A priority AND has the rank of each input's failure, and a priority OR the inputs that are
    failed with whether the first was in time. A dependency has None until it is triggered, then
    False if it doesn't act, and otherwise the places of the dependents that it has failed.
    """

    def __init__(self, design, most_states=2000):
        self.design, self.nodes = design, design.nodes()
        self.place = {node: i for i, node in enumerate(self.nodes)}
        self.parts, self.spares = self._of("Part"), self._of("Spare")
        self.dependencies = self._of("Dependency")
        always_used = set(_beneath(design.top, lambda node: node.kind != "Spare"))
        units = (unit for gate in self.spares for unit in gate.inputs)
        self.may_wait = {x for unit in units for x in _beneath(unit)} - always_used
        self._reacted, self._endings = cache(self._reacted), cache(self._endings)
        self.states, self._numbers, self._most_states = [], {}, most_states
        self.chain = self._chain()

    def where(self, holds):
        """The states in which `holds` is true of the set of the names that are failed."""
        names = ({node.name for node in self._reacted(state)[1]} for state in self.states)
        return {x for x, failed in enumerate(names) if holds(failed)}

    def _of(self, kind):
        return [node for node in self.nodes if node.kind == kind]

    def _with(self, state, node, entry):
        return (*state[: self.place[node]], entry, *state[self.place[node] + 1 :])

    def _reacted(self, state):
        """The state once the gates have reacted, and the nodes that are then failed."""
        failed = {
            rule.inputs[i] for rule in self.dependencies for i in state[self.place[rule]] or ()
        }
        for node in self.nodes:
            inputs = [each in failed for each in node.inputs]
            if node.kind == "Spare":
                state = self._with(state, node, self._unit(node, state, failed))
            elif node.kind.startswith("Priority"):
                remember = _ranks if node.kind == "PriorityAnd" else _precedence
                state = self._with(state, node, remember(node, state[self.place[node]], inputs))
            if _is_failed(node, state[self.place[node]], inputs):
                failed.add(node)
        return state, frozenset(failed)

    def _in_hand(self, gate, state):
        place = state[self.place[gate]]
        return None if place is None else gate.inputs[place]

    def _unit(self, gate, state, failed):
        if (unit := self._in_hand(gate, state)) is not None and unit not in failed:
            return state[self.place[gate]]
        taken = failed | {self._in_hand(other, state) for other in self.spares}
        return next((i for i, unit in enumerate(gate.inputs) if unit not in taken), None)

    def _is_in_use(self, node, state):
        def uses(user):
            if user.kind == "Spare":
                return self._in_hand(user, state) is node
            return user in self.may_wait and node in user.inputs

        users = filter(uses, self.nodes)
        return node not in self.may_wait or any(self._is_in_use(user, state) for user in users)

    def _is_allowed(self, before, after):
        was_failed, is_failed = self._reacted(before)[1], self._reacted(after)[1]
        new = is_failed - was_failed
        pairs = (
            pair for rule in self._of("InSequence") for pair in itertools.pairwise(rule.inputs)
        )
        rivals = (
            p for rule in self._of("Exclusive") for p in itertools.permutations(rule.inputs, 2)
        )
        return not any(right in new and left not in is_failed for left, right in pairs) and not any(
            one in new and other in is_failed for one, other in rivals
        )

    def _endings(self, state):
        """A lottery for each order: a set of states at rest, each with the draws that lead there."""
        state, failed = self._reacted(state)
        held = {rule: state[self.place[rule]] for rule in self.dependencies}
        released = [r for r in held if held[r] is not None and r.inputs[0] not in failed]
        if released:
            for rule in released:
                state = self._with(state, rule, None)
            return self._endings(state)
        for rule, entry in held.items():
            if entry is None and rule.inputs[0] in failed:
                return self._drawn(state, rule)
        due = [
            (self._with(state, rule, fired | {i}), rule.inputs[i])
            for rule, fired in held.items()
            if isinstance(fired, frozenset)
            for i in range(1, len(rule.inputs))
            if i not in fired
        ]
        for after, dependent in due:
            if dependent in failed:
                return self._endings(after)
        allowed = (after for after, _ in due if self._is_allowed(state, after))
        endings = dict.fromkeys(lottery for after in allowed for lottery in self._endings(after))
        return list(endings) or [frozenset({(frozenset(), state)})]

    def _drawn(self, state, rule):
        def given(acts):
            endings = self._endings(self._with(state, rule, frozenset() if acts else False))
            draw = (self.place[rule], acts)
            return [frozenset((draws | {draw}, x) for draws, x in each) for each in endings]

        if rule.probability == 1:
            return self._endings(self._with(state, rule, frozenset()))
        return [hit | missed for hit in given(True) for missed in given(False)]

    def _number(self, state):
        if state not in self._numbers:
            if len(self.states) == self._most_states:
                raise TooLarge
            self._numbers[state] = len(self.states)
            self.states.append(state)
        return self._numbers[state]

    def _outcomes(self, state, weight):
        """The targets of a change to `state`, with new parameters that mix the orders."""
        endings = self._endings(state)
        if len(endings) > 6:
            raise TooLarge
        for lottery in endings:
            share = 1 if lottery is endings[-1] else im.Parameter(0, 1)
            for draws, target in sorted(lottery, key=lambda prize: sorted(prize[0])):
                chances = ((self.nodes[rule].probability, acts) for rule, acts in draws)
                chance = math.prod(p if acts else 1 - p for p, acts in chances)
                yield self._number(target), weight * share * chance
            weight = weight * (1 - share)

    def _moves(self, state):
        crews = self.design.crews or math.inf
        for part in self.parts:
            channels = state[self.place[part]]
            factor = 1 if self._is_in_use(part, state) else part.dormancy
            changes = [(after, factor * rate) for after, rate in _failures(part, channels)]
            for i, channel in enumerate(channels):
                if channel == DOWN and part.repair is not None and crews > 0:
                    crews -= 1
                    changes.append((_changed(channels, [i], NEW), part.repair))
            for entry, rate in changes:
                after = self._with(state, part, entry)
                if rate != 0 and self._is_allowed(state, after):
                    yield from self._outcomes(after, rate)

    def _tested(self, state, tests):
        for part, i, coverage in tests:
            channels = state[self.place[part]]
            if isinstance(channels[i], Hidden) and channels[i].coverage <= coverage:
                found = NEW if part.repair is None else DOWN
                state = self._with(state, part, _changed(channels, [i], found))
        return self._outcomes(state, 1)

    def _start(self):
        blank = tuple(map(_as_new, self.nodes))
        doubtful = [part for part in self.parts if part.probability != 0]
        for draws in itertools.product([False, True], repeat=len(doubtful)):
            state, waiting = blank, list(itertools.compress(doubtful, draws))
            chance = math.prod(
                p.probability if p in waiting else 1 - p.probability for p in doubtful
            )
            while waiting:
                trials = (
                    (p, self._with(state, p, (Hidden(0) if p.tests else DOWN,))) for p in waiting
                )
                if not (allowed := [each for each in trials if self._is_allowed(blank, each[1])]):
                    break
                part, state = allowed[0]
                waiting.remove(part)
            yield from self._outcomes(state, chance)

    def _chain(self):
        schedule = _schedule(self.parts)
        start = [(BEFORE_THE_START, *outcome) for outcome in self._start()]
        rates, jumps = [], {tests: [] for _, tests in schedule}
        for x, state in enumerate(self.states):
            rates += [(x, y, rate) for y, rate in self._moves(state) if y != x]
            for tests, entries in jumps.items():
                entries += [(x, *outcome) for outcome in self._tested(state, tests)]
        states = list(range(len(self.states)))
        every = [*states, BEFORE_THE_START]
        # A chain needs a transition, and no time is spent before the start.
        running = im.ContinuousChain.from_transitions([*rates, (every[-1], 0, 1)], states=every)
        if len(start) == 1 and not schedule:
            return running.with_initial(0)

        def jump(entries):
            return im.DiscreteChain.from_transitions(entries, states=every)

        made = {tests: jump([*rows, (BEFORE_THE_START, 0, 1)]) for tests, rows in jumps.items()}
        cycle = [phase for gap, tests in schedule for phase in [(running, gap), made[tests]]]
        phases = [jump([*start, *((x, x, 1) for x in states)]), *(cycle or [(running, math.inf)])]
        return im.PhasedChain(phases, math.inf if cycle else 1).with_initial(BEFORE_THE_START)


def _as_new(node):
    match node.kind:
        case "Part":
            return (NEW,) * node.channels
        case "Spare":
            return 0
        case "PriorityAnd":
            return (None,) * len(node.inputs)
        case "PriorityOr":
            return (False,) * len(node.inputs), False
    return None


def _is_failed(node, entry, inputs):
    match node.kind:
        case "Part":
            return sum(isinstance(channel, int) for channel in entry) < node.needed
        case "And":
            return all(inputs)
        case "Or":
            return any(inputs)
        case "AtLeast":
            return sum(inputs) >= node.count
        case "Not":
            return not inputs[0]
        case "Xor":
            return sum(inputs) % 2 == 1
        case "Spare":
            return entry is None
        case "PriorityAnd":
            return all(inputs) and list(entry) == sorted(set(entry) if node.strict else entry)
        case "PriorityOr":
            return entry[1]
    return False


def _ranks(gate, ranks, inputs):
    latest = len(ranks)
    times = [
        (latest if rank is None else rank) if is_failed else None
        for rank, is_failed in zip(ranks, inputs, strict=True)
    ]
    order = sorted(set(times) - {None})
    return tuple(None if time is None else order.index(time) for time in times)


def _precedence(gate, entry, inputs):
    were_failed, was_in_time = entry
    earlier = (now and (then or gate.strict) for now, then in zip(inputs, were_failed, strict=True))
    is_in_time = was_in_time if were_failed[0] else not any(list(earlier)[1:])
    return tuple(inputs), inputs[0] and is_in_time


def _changed(channels, places, status):
    return tuple(status if i in places else held for i, held in enumerate(channels))


def _failures(part, channels):
    working = [i for i, channel in enumerate(channels) if isinstance(channel, int)]
    if not working:
        return
    stage = channels[working[0]] + 1
    modes = [(stage if stage < part.stages else DOWN, part.detected)]
    coverages = sorted({0, *(test.coverage for test in part.tests)})
    for less, more in itertools.pairwise([*coverages, math.inf]):
        modes.append((Hidden(more), (min(more, 1) - less) * part.undetected))
    for status, rate in modes:
        yield _changed(channels, working, status), part.beta * rate
        for i in working:
            yield _changed(channels, [i], status), (1 - part.beta) * rate


def _schedule(parts):
    """One cycle, as each gap with the tests that end it. The intervals are whole numbers."""
    intervals = [test.every for part in parts for test in part.tests]
    if not intervals:
        return []
    period = math.lcm(*intervals)
    due = {Fraction(period): []}
    for part in parts:
        for test, i in itertools.product(part.tests, range(part.channels)):
            first = Fraction(test.offset) + Fraction(i * test.every, part.channels) * part.staggered
            for k in range(period // test.every):
                time = (first + k * test.every) % period or Fraction(period)
                due.setdefault(time, []).append((part, i, test.coverage))
    times = itertools.pairwise([0, *sorted(due)])
    return [(float(end - start), tuple(due[end])) for start, end in times]
