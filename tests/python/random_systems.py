"""Seeded designs of small systems, in families that each lean on some features."""

import dataclasses
import random

import imarkov as im
from system_oracle import Design, Gate, Part

COHERENT = ("And", "Or", "Or", "AtLeast")
NEGATING = ("Not", "Xor")
DYNAMIC = ("Spare", "Spare", "PriorityAnd", "PriorityOr")


@dataclasses.dataclass(frozen=True)
class Family:
    """The kinds of gates and rules, and the chance of each feature."""

    gates: tuple = COHERENT
    rules: tuple = ()
    parts: tuple = (2, 4)
    repair: float = 0.5
    tests: float = 0
    groups: float = 0
    starts: float = 0.15
    crews: float = 0
    sharing: float = 0.15
    uncertain: float = 0.6
    rates: tuple = (0.125, 0.25, 0.5, 1, 2, 3)
    chances: tuple = (0.125, 0.25, 0.5, 0.75, 0.875)


FAMILIES = {
    "static": Family(crews=0.25, groups=0.1),
    "negated": Family(COHERENT + NEGATING * 2, starts=0.3),
    "shared": Family(COHERENT + NEGATING, starts=0.4, sharing=0.6, uncertain=0.9, parts=(2, 3)),
    "tested": Family((*COHERENT, "Xor"), parts=(2, 3), tests=0.6, groups=0.25, crews=0.2),
    "dynamic": Family(COHERENT + DYNAMIC * 2, ("Dependency",), (3, 6), repair=0),
    "repaired": Family(COHERENT + DYNAMIC * 2, ("Dependency",), (3, 4), tests=0.1, crews=0.2),
    "restricted": Family(
        COHERENT + DYNAMIC + NEGATING, ("Dependency", "InSequence", "Exclusive"), (3, 5), repair=0.2
    ),
    "extreme": Family(
        COHERENT * 2 + DYNAMIC + NEGATING,
        ("Dependency",),
        (3, 3),
        groups=0.1,
        starts=0.25,
        rates=(0, 2**-16, 2**-6, 1, 64),
        chances=(0, 2**-20, 0.5, 1),
    ),
}


class Designer:
    def __init__(self, family, seed):
        self.family, self.random = family, random.Random(seed)
        self.parameters = {"rate": [], "chance": []}
        self.count = 0

    def design(self):
        nodes = [self.part() for _ in range(self.random.randint(*self.family.parts))]
        top = self.tree(nodes)
        rules = [self.rule(nodes) for _ in range(self.random.randint(0, 2)) if self.family.rules]
        crews = self.random.randint(1, 2) if self.happens(self.family.crews) else None
        return Design(top, tuple(rules), crews)

    def happens(self, chance):
        return self.random.random() < chance

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def value(self, kind):
        if self.parameters[kind] and self.happens(self.family.sharing):
            return self.random.choice(self.parameters[kind])
        values = self.family.rates if kind == "rate" else self.family.chances
        if not self.happens(self.family.uncertain):
            return self.random.choice(values)
        low, high = sorted(self.random.sample(values, 2))
        self.parameters[kind].append(im.Parameter(low, high, name=self.name("p")))
        return self.parameters[kind][-1]

    def part(self):
        family, choice = self.family, self.random.choice
        given = {"dormancy": choice([0, 0, 0.5, 1])}
        if self.happens(family.repair):
            given["repair"] = self.value("rate")
        if self.happens(family.tests):
            given["tests"] = tuple(self.test() for _ in range(choice([1, 1, 1, 2])))
        rate = "undetected" if "tests" in given else "detected"
        if self.happens(family.groups):
            given |= {"channels": 2, "needed": choice([1, 1, 2]), "staggered": self.happens(0.5)}
            given["beta"] = self.value("chance")
            if rate == "undetected" and self.happens(0.4):
                given["detected"] = self.value("rate")
        elif self.happens(family.starts):
            given["probability"] = self.value("chance")
            if self.happens(0.6):
                return Part(self.name("c"), probability=given["probability"])
        elif rate == "detected" and self.happens(0.15):
            given["stages"] = 2
        return Part(self.name("c"), **given, **{rate: self.value("rate")})

    def test(self):
        choice = self.random.choice
        return im.ProofTest(choice([1, 2]), choice([0, 0, 0.25, 1]), choice([1, 1, 0.5, 0.75]))

    def gate(self, kind, inputs):
        count = self.random.randint(1, len(inputs))
        return Gate(self.name("g"), kind, tuple(inputs), count, strict=self.happens(0.3))

    def tree(self, nodes):
        """A top over all the `nodes`, to which it adds the gates. Some are used several times."""
        unused = list(nodes)
        while len(unused) > 1:
            kind = self.random.choice(self.family.gates)
            size = 1 if kind == "Not" else min(len(unused), self.random.choice([1, 2, 2, 2, 3]))
            inputs = self.random.sample(unused, size)
            unused = [node for node in unused if node not in inputs]
            if kind != "Not" and self.happens(0.9 if size == 1 else 0.3):
                inputs = list(dict.fromkeys([*inputs, self.random.choice(nodes)]))
            nodes.append(self.gate(kind, inputs))
            unused.append(nodes[-1])
        return unused[0]

    def rule(self, nodes):
        kind = self.random.choice(self.family.rules)
        parts = [node for node in nodes if node.kind == "Part"]
        inputs = self.random.sample(
            nodes if self.happens(0.4) else parts, self.random.randint(2, 3)
        )
        if kind == "Dependency" and self.happens(0.4):
            inputs[0] = self.part()
        chance = self.value("chance") if self.happens(0.3) else 1
        return Gate(self.name("r"), kind, tuple(inputs), probability=chance)


def random_design(family, seed):
    return Designer(FAMILIES[family], f"{family} {seed}").design()


def replicated_design(seed):
    """Like branches with some parts in common, of which one may differ a little from the others.

    It has seven or more components, and a common spare or trigger that ties them together.
    """
    chance = random.Random(f"replicated {seed}")
    repair = chance.choice([0, 0, 0.3])
    family = Family(COHERENT + DYNAMIC, ("Dependency",), repair=repair, starts=0.05)
    designer = Designer(family, f"branch {seed}")
    copies, size = chance.choice([(2, 3), (3, 2), (3, 2), (6, 1)])
    common = [designer.part() for _ in range(chance.randint(1, 2))]
    nodes = [designer.part() for _ in range(size)]
    branch = designer.tree(nodes)
    rules = []
    for part in common:
        kind = chance.choice(["Spare", "Spare", "PriorityAnd", "PriorityOr", "Dependency"])
        if kind == "Dependency":
            inputs = chance.sample([part, chance.choice(nodes)], 2)
            rules.append(
                Gate(designer.name("r"), kind, tuple(inputs), probability=chance.choice([1, 0.5]))
            )
        else:
            branch = designer.gate(kind, [branch, part])
    kept = {*common, *(p for p in designer.parameters["rate"] if designer.happens(0.2))}
    odd_one = chance.choice([*nodes, branch]) if designer.happens(0.4) else None
    branches, others = [], []
    for i in range(copies):
        copy = _Copier(f"_{i}", kept, odd_one if i == 1 else None, chance)
        branches.append(copy(branch))
        others += map(copy, rules)
    if designer.happens(0.3):
        others.append(
            Gate("cause", "Dependency", (designer.part(), *branches[designer.happens(0.3) :]))
        )
    top = designer.gate(chance.choice(["And", "AtLeast", "AtLeast", "Xor"]), branches)
    return Design(top, tuple(others))


class _Copier:
    """Copies nodes and parameters, but for those that are `kept`, and changes the `odd_one`."""

    def __init__(self, suffix, kept, odd_one, chance):
        self.suffix, self.odd_one, self.chance = suffix, odd_one, chance
        self.copies = {id(each): each for each in kept}

    def __call__(self, original):
        if id(original) not in self.copies:
            self.copies[id(original)] = self._copy(original)
        return self.copies[id(original)]

    def _copy(self, original):
        if isinstance(original, im.Parameter):
            return im.Parameter(original.low, original.high, name=original.name + self.suffix)
        if isinstance(original, Gate):
            changes = {"inputs": tuple(map(self, original.inputs))}
            oddities = [{"inputs": changes["inputs"][::-1]}, {"strict": not original.strict}]
        elif isinstance(original, Part):
            changes = {x: self(getattr(original, x)) for x in ("detected", "repair", "probability")}
            oddities = [{"dormancy": 0.25}, {"detected": 0.75}, {"detected": original.detected}]
        else:
            return original
        if original is self.odd_one:
            changes |= self.chance.choice(oddities)
        return dataclasses.replace(original, name=original.name + self.suffix, **changes)
