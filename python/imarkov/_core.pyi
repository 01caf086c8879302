from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import ClassVar, Final, Never, Protocol, Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "Batch",
    "BlockRows",
    "Bounds",
    "Chain",
    "Collected",
    "CutSetIterator",
    "CutSets",
    "DecisionBounds",
    "Decisions",
    "Design",
    "DistinctCells",
    "ErrorKind",
    "Family",
    "FaultTree",
    "Homogeneous",
    "HomogeneousBounds",
    "Importances",
    "Law",
    "LogCounts",
    "Measure",
    "Member",
    "Options",
    "Outcomes",
    "Parameter",
    "Parametric",
    "PhaseEnd",
    "Piece",
    "Policy",
    "Product",
    "Query",
    "Refusal",
    "Rounded",
    "ScannedDrn",
    "ScannedEntries",
    "ScannedExplicit",
    "ScannedNumbers",
    "SequenceIterator",
    "Sequences",
    "Side",
    "SplitRows",
    "Stop",
    "System",
    "SystemBounds",
    "Terms",
    "Time",
    "UnknownMatrix",
    "Witness",
    "Witnessed",
    "ball",
    "block_rows",
    "blocks",
    "collect",
    "confidence_intervals",
    "contamination",
    "distinct_cells",
    "estimated",
    "explore",
    "intervals",
    "log_counts",
    "lump",
    "order_by_source",
    "phased",
    "poisson_interval",
    "scan_drn",
    "scan_explicit",
    "scan_numbers",
    "shift_point",
    "split_rows",
    "unbalanced_state",
    "vertices",
    "weighted_sum",
]

_Floats: TypeAlias = NDArray[np.float64]
_Mask: TypeAlias = NDArray[np.bool_]
_Cells: TypeAlias = NDArray[np.object_]
_Indices: TypeAlias = NDArray[np.int32]
_Positions: TypeAlias = NDArray[np.int64]
_Counts: TypeAlias = NDArray[np.uint32]

# Records that the core reads, by the names of their fields.

class _Ends(Protocol):
    @property
    def low(self) -> _Floats: ...
    @property
    def high(self) -> _Floats: ...

class _Pattern(Protocol):
    @property
    def offsets(self) -> _Positions: ...
    @property
    def targets(self) -> _Indices: ...

class _Matrix(Protocol):
    @property
    def pattern(self) -> _Pattern: ...
    @property
    def entries(self) -> _Floats: ...

class _Observed(Protocol):
    @property
    def counts(self) -> _Matrix: ...
    @property
    def time_spent(self) -> _Floats | None: ...
    @property
    def absorbing(self) -> _Mask: ...
    @property
    def allowed(self) -> _Pattern | None: ...

class _Log(Protocol):
    @property
    def ids(self) -> _Counts: ...
    @property
    def times(self) -> NDArray[np.int64] | _Floats: ...
    @property
    def states(self) -> _Counts: ...
    @property
    def ends(self) -> NDArray[np.int64] | _Floats | None: ...
    @property
    def unit(self) -> float: ...

class _Constraint(Protocol):
    @property
    def state(self) -> int: ...
    @property
    def weights(self) -> Sequence[tuple[int, float]]: ...
    @property
    def bound(self) -> float: ...

class _Evidence(Protocol):
    @property
    def likelihoods(self) -> Sequence[tuple[_Floats, _Floats | None]]: ...
    @property
    def times(self) -> Sequence[float]: ...
    @property
    def seen(self) -> Sequence[int]: ...

class _JumpsBetween(Protocol):
    @property
    def sources(self) -> _Mask: ...
    @property
    def targets(self) -> _Mask: ...
    @property
    def amount(self) -> float: ...

class _ListedJumps(Protocol):
    @property
    def sources(self) -> _Indices: ...
    @property
    def targets(self) -> _Indices: ...
    @property
    def amounts(self) -> _Floats: ...

class _JumpPhase(Protocol):
    @property
    def phase(self) -> int: ...
    @property
    def jumps(self) -> Sequence[_JumpsBetween | _ListedJumps]: ...

class _ActionAmounts(Protocol):
    @property
    def states(self) -> _Indices: ...
    @property
    def actions(self) -> _Indices: ...
    @property
    def targets(self) -> _Indices | None: ...
    @property
    def amounts(self) -> _Floats: ...

class _Reward(Protocol):
    @property
    def by_action(self) -> Sequence[_ActionAmounts]: ...
    @property
    def rates(self) -> _Floats: ...
    @property
    def jumps(self) -> Sequence[_JumpsBetween | _ListedJumps]: ...
    @property
    def jump_phases(self) -> Sequence[_JumpPhase]: ...

class _Summand(Protocol):
    @property
    def weight(self) -> str: ...
    @property
    def parameters(self) -> Sequence[Parameter]: ...
    @property
    def ranges(self) -> Sequence[Parameter]: ...
    @property
    def complements(self) -> Sequence[Parameter]: ...
    @property
    def reward(self) -> _Reward: ...

@final
class Time:
    CONTINUOUS: ClassVar[Time]
    DISCRETE: ClassVar[Time]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Side:
    LOWER: ClassVar[Side]
    UPPER: ClassVar[Side]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class Stop:
    CONVERGED: ClassVar[Stop]
    TIME_LIMIT: ClassVar[Stop]
    WORK_LIMIT: ClassVar[Stop]
    SEARCH_LIMIT: ClassVar[Stop]
    PRODUCT_LIMIT: ClassVar[Stop]
    BREAKDOWN: ClassVar[Stop]
    STALLED: ClassVar[Stop]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class ErrorKind:
    INVALID_NUMBER: ClassVar[ErrorKind]
    PROBABILITY_ABOVE_ONE: ClassVar[ErrorKind]
    ROW_SUM: ClassVar[ErrorKind]
    EMPTY_SET: ClassVar[ErrorKind]
    AMBIGUOUS: ClassVar[ErrorKind]
    MISMATCH: ClassVar[ErrorKind]
    TOO_LARGE: ClassVar[ErrorKind]
    UNSUPPORTED: ClassVar[ErrorKind]
    UNDEFINED: ClassVar[ErrorKind]
    INTERRUPTED: ClassVar[ErrorKind]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

class Refusal(ValueError):
    problem: str
    kind: ErrorKind
    #: The state at fault, or the source and the target of a transition, or none.
    states: list[int]
    line: int | None

# Records that the core returns.

@final
class Bounds:
    lower: Final[_Floats]
    upper: Final[_Floats]
    lower_error: Final[_Floats]
    upper_error: Final[_Floats]
    converged: Final[bool]
    stop: Final[Stop]
    evaluations: Final[int]

@final
class Piece:
    duration: Final[float | None]
    offsets: Final[_Positions]
    targets: Final[_Indices]
    entries: Final[_Floats]

@final
class Witness:
    pieces: Final[list[Piece]]
    low: Final[_Floats]
    high: Final[_Floats]
    start: Final[list[tuple[int, float]]]
    converged: Final[bool]

@final
class Witnessed:
    bounds: Final[Bounds]
    lower: Final[list[Witness | None]]
    upper: Final[list[Witness | None]]
    stop: Final[Stop]

@final
class Member:
    chain: Final[Chain]
    parameter_values: Final[list[float]]

@final
class HomogeneousBounds:
    bounds: Final[Bounds]
    members: Final[list[Member]]
    lower_members: Final[_Positions]
    upper_members: Final[_Positions]

@final
class Outcomes:
    answered: Final[_Positions]
    numbers: Final[_Floats]
    evaluations: Final[int]
    unconverged: Final[int]
    stops: Final[list[Stop]]
    failures: Final[list[tuple[int, Refusal]]]

@final
class PhaseEnd:
    time: Final[float]
    just_before: Final[float]

@final
class BlockRows:
    time: Final[Time]
    merged: Final[_Mask]
    row_counts: Final[_Counts]
    entry_counts: Final[_Counts]
    targets: Final[_Counts]
    ends: Final[_Floats]

@final
class Collected:
    states: Final[list[Hashable]]
    sources: Final[_Indices]
    targets: Final[_Indices]
    low: Final[_Floats]
    high: Final[_Floats]
    others: Final[list[tuple[int, object]]]

@final
class Rounded:
    nearest: Final[_Floats]
    down: Final[_Floats]
    up: Final[_Floats]

@final
class LogCounts:
    sources: Final[_Counts]
    targets: Final[_Counts]
    counts: Final[_Floats]
    rows: Final[NDArray[np.uintp]]
    time_spent: Final[_Floats]
    clash: Final[tuple[int, int] | None]
    uneven: Final[tuple[int, int | None] | None]
    last_entries: Final[list[int | None]]
    gaps: Final[list[int | None]]
    repeats: Final[list[int | None]]

@final
class ScannedNumbers:
    values: Final[_Floats]
    marks: Final[NDArray[np.uint8]]
    is_doubtful: Final[_Mask]

@final
class DistinctCells:
    firsts: Final[_Positions]
    codes: Final[_Positions]

@final
class SplitRows:
    cells: Final[_Cells]
    widths: Final[_Positions]
    lines: Final[_Indices]

@final
class ScannedEntries:
    sources: Final[_Indices]
    targets: Final[_Indices]
    low: Final[_Floats]
    high: Final[_Floats]
    lines: Final[_Indices]

@final
class ScannedExplicit:
    entries: Final[ScannedEntries]
    choices: Final[_Indices]
    actions: Final[_Indices]
    action_names: Final[list[str]]

@final
class ScannedDrn:
    entries: Final[ScannedEntries]
    other_lines: Final[list[tuple[int, str]]]

# Queries.

@final
class Law:
    def __new__(cls, states: Sequence[int], low: _Floats, high: _Floats) -> Self: ...

@final
class Options:
    def __new__(
        cls,
        start: Law | None,
        rtol: float,
        atol: float,
        only: Side | None,
        threads: int | None,
        max_seconds: float | None,
        report: Callable[[int, float, str | None], None] | None,
    ) -> Self: ...

@final
class Query:
    @staticmethod
    def expectation(f: _Floats) -> Query: ...
    @staticmethod
    def hitting_probability(target: _Mask, avoid: _Mask | None) -> Query: ...
    @staticmethod
    def accumulated(
        reward: _Reward, until: _Mask | None, discount_rate: float, discount_factor: float | None
    ) -> Query: ...
    @staticmethod
    def time_average(reward: _Reward) -> Query: ...
    @staticmethod
    def joint_expectation(f: _Floats, times: Sequence[float]) -> Query: ...
    @staticmethod
    def posterior(f: _Floats, evidence: _Evidence) -> Query: ...
    @staticmethod
    def by_phase(phases: Sequence[Query]) -> Query: ...
    def replacing(self, pairs: Sequence[tuple[Parameter, Parameter]]) -> Query: ...
    def plus(self, summands: Sequence[_Summand]) -> Query: ...
    @staticmethod
    def extremes(size: int, summands: Sequence[_Summand]) -> tuple[_Floats, _Floats]: ...

# Chains.

@final
class Chain:
    def operator(self, side: Side, f: _Floats, options: Options) -> _Floats: ...
    def is_ergodic(self, options: Options) -> bool: ...
    def answer(self, query: Query, times: Sequence[float], options: Options) -> Bounds: ...
    def witnessed(self, query: Query, times: Sequence[float], options: Options) -> Witnessed: ...
    def check_witnessed(self, query: Query, times: Sequence[float]) -> None: ...
    def duration(self) -> float: ...
    def phase_ends(self, until: float, most: int) -> list[PhaseEnd]: ...
    def joint_entries(self, count: int) -> int: ...
    def reached_among(self, marked: _Mask) -> _Indices: ...

@final
class Decisions:
    def __new__(
        cls,
        states: int,
        chains: Sequence[Chain],
        owners: _Indices,
        actions: _Indices,
        sets: _Indices,
        rows: _Indices,
    ) -> Self: ...
    def under(self, actions: _Indices) -> Chain: ...
    def answer(
        self, goal: Side, query: Query, times: Sequence[float], options: Options
    ) -> DecisionBounds: ...

@final
class Policy:
    def piece_count(self) -> int: ...
    def pieces(self) -> list[tuple[float, _Indices]]: ...

@final
class DecisionBounds:
    @property
    def bounds(self) -> Bounds: ...
    @property
    def lower(self) -> list[Policy]: ...
    @property
    def upper(self) -> list[Policy]: ...

@final
class Parametric:
    def __new__(
        cls,
        time: Time,
        pattern: _Pattern,
        first: _Floats,
        second: _Floats,
        indices: _Positions,
        monomials: Sequence[Sequence[int]],
    ) -> Self: ...
    def chain(self, ranges: Sequence[tuple[float, float]]) -> Chain: ...

@final
class Parameter:
    def __new__(cls, low: float, high: float) -> Self: ...

@final
class UnknownMatrix:
    @staticmethod
    def parametric(terms: Parametric, parameters: Sequence[Parameter]) -> UnknownMatrix: ...
    @staticmethod
    def within(chain: Chain) -> UnknownMatrix: ...
    def renumbered(self, order: Sequence[int]) -> UnknownMatrix: ...

@final
class Homogeneous:
    def __new__(
        cls,
        parameters: Sequence[Parameter],
        matrices: Sequence[UnknownMatrix],
        durations: Sequence[float | None],
        repeat: float,
    ) -> Self: ...
    def answer(
        self, query: Query, times: Sequence[float], options: Options
    ) -> HomogeneousBounds: ...

@final
class Family:
    @staticmethod
    def fixed(chain: Chain) -> Family: ...
    @staticmethod
    def parametric(terms: Parametric, parameters: Sequence[int]) -> Family: ...
    @staticmethod
    def lumped(detailed: Family, block_of: Sequence[int]) -> Family: ...
    @staticmethod
    def phased(
        distinct: Sequence[Family], phases: Sequence[tuple[int, float | None]], repeat: float
    ) -> Family: ...

@final
class Batch:
    def __new__(
        cls,
        axes: Sequence[_Floats],
        axis_of: Sequence[int],
        axis_in_query: Sequence[tuple[Parameter, int]],
        points: _Positions,
        entries: int,
    ) -> Self: ...
    def answer(
        self, varied: Family | Homogeneous, query: Query, times: Sequence[float], options: Options
    ) -> None: ...
    def take(self) -> Outcomes: ...

def intervals(
    time: Time,
    pattern: _Pattern,
    ends: _Ends,
    exit_rates: _Ends | None,
    constraints: Sequence[_Constraint],
) -> Chain: ...
def ball(time: Time, centre: _Matrix, radii: _Floats, *, keep_zeros: bool) -> Chain: ...
def contamination(centre: _Matrix, epsilon: _Floats) -> Chain: ...
def vertices(time: Time, matrices: Sequence[_Matrix]) -> Chain: ...
def estimated(observed: _Observed, strength: float) -> Chain: ...
def confidence_intervals(
    observed: _Observed, confidence: float
) -> tuple[_Positions, _Indices, _Floats, _Floats]: ...
def poisson_interval(count: float, exposure: float, confidence: float) -> tuple[float, float]: ...
def log_counts(time: Time, log: _Log, states: int) -> LogCounts: ...
def phased(chains: Sequence[Chain], durations: Sequence[float | None], repeat: float) -> Chain: ...
def lump(chain: Chain, block_of: Sequence[int]) -> Chain: ...
def block_rows(chain: Chain, block_of: Sequence[int]) -> BlockRows | None: ...
def blocks(
    time: Time,
    merged: _Mask,
    row_counts: _Counts,
    entry_counts: _Counts,
    targets: _Counts,
    ends: _Floats,
) -> Chain: ...

# Loops over input.

def unbalanced_state(rates: _Matrix, diagonal: _Floats) -> int | None: ...
def order_by_source(sources: NDArray[np.uint32], states: int) -> NDArray[np.uintp]: ...
def collect(transitions: Iterable[object]) -> Collected: ...
def explore(
    starts: Sequence[object], rule: Callable[[Never], object], max_states: int, time: Time
) -> Collected: ...
def weighted_sum(weights: Sequence[str], columns: Sequence[_Floats]) -> Rounded: ...
def scan_numbers(cells: _Cells) -> ScannedNumbers: ...
def distinct_cells(cells: _Cells) -> DistinctCells: ...
def split_rows(text: str, delimiter: str, title_rows: int, most_rows: int) -> SplitRows: ...
def shift_point(values: _Floats, places: int) -> _Floats: ...
def scan_explicit(text: str, after: int, indices: int) -> ScannedExplicit: ...
def scan_drn(text: str, after: int) -> ScannedDrn: ...

# Systems of components.

#: A number, or each product's parameters with its coefficient in two parts.
_Quantity: TypeAlias = float | list[tuple[list[int], float, float]]

@final
class Measure:
    PROBABILITY: ClassVar[Measure]
    HITTING_PROBABILITY: ClassVar[Measure]
    TIME_AVERAGE: ClassVar[Measure]
    TOTAL_TIME: ClassVar[Measure]
    HITTING_TIME: ClassVar[Measure]
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class FaultTree:
    def __new__(cls, ranges: Sequence[tuple[float, float]]) -> Self: ...
    def parameter(self, low: float, high: float) -> int: ...
    def channels(self, name: str, given: object) -> None: ...
    def weibull(self, name: str, shape: float, scale: _Quantity) -> None: ...
    def rates(
        self,
        name: str,
        transitions: Sequence[tuple[int, int, _Quantity]],
        start: Sequence[tuple[int, float]],
        failed: Sequence[bool],
    ) -> None: ...
    def chain(self, name: str, chain: Chain, start: Law, failed: Sequence[bool]) -> None: ...
    def combine(
        self,
        name: str,
        kind: str,
        inputs: Sequence[int],
        needed: int,
        is_strict: bool,
        probability: _Quantity,
    ) -> None: ...

@final
class Design:
    @staticmethod
    def of_chain(model: Homogeneous, query: Query, start: Law | None) -> Design: ...
    @staticmethod
    def of_system(
        system: System, measure: Measure, event: int, parameters: Sequence[Parameter]
    ) -> Design: ...
    def minus(
        self, old: Design, listed: Sequence[Parameter], times: Sequence[float], options: Options
    ) -> SystemBounds: ...

@final
class SystemBounds:
    bounds: Final[Bounds]
    lower_parameters: Final[list[list[float] | None]]
    upper_parameters: Final[list[list[float] | None]]

@final
class Terms:
    offsets: Final[_Positions]
    targets: Final[_Indices]
    first: Final[_Floats]
    second: Final[_Floats]
    indices: Final[_Positions]
    monomials: Final[list[list[int]]]

@final
class Product:
    matrices: Final[list[Terms]]
    phases: Final[list[tuple[int, float | None]]]
    repeat: Final[float]
    choices: Final[int]
    first_state: Final[int]
    failed: Final[list[NDArray[np.bool_]]]
    remarks: Final[list[tuple[int, str]]]
    remarks_of_states: Final[list[list[int]]]

@final
class System:
    def __new__(cls, tree: FaultTree, top: int, crews: int | None) -> Self: ...
    def with_ranges(self, ranges: Sequence[tuple[float, float]]) -> System: ...
    def with_event(self, kind: str, inputs: Sequence[int], needed: int) -> tuple[System, int]: ...
    def homogeneous(self) -> System: ...
    def answer(
        self, measure: Measure, event: int, times: Sequence[float], options: Options
    ) -> SystemBounds: ...
    def cut_sets(self, event: int, max_order: int | None, options: Options) -> CutSets: ...
    def importance(self, event: int, time: float, options: Options) -> Importances: ...
    def product(self, events: Sequence[int]) -> Product: ...

@final
class Sequences:
    def __new__(
        cls,
        chain: Chain,
        records: Sequence[_Evidence],
        record_of: Sequence[int],
        markov: bool,
        options: Options,
    ) -> Self: ...
    @property
    def times(self) -> list[float]: ...
    @property
    def exact(self) -> bool: ...
    @property
    def stop(self) -> Stop: ...
    def states(self) -> tuple[list[list[int]], list[int]]: ...
    def contains(self, sequence: Sequence[int]) -> bool: ...
    def __iter__(self) -> SequenceIterator: ...

@final
class SequenceIterator:
    def __iter__(self) -> Self: ...
    def __next__(self) -> list[int]: ...

@final
class CutSets:
    @property
    def events(self) -> list[list[int]]: ...
    @property
    def count(self) -> str: ...
    def contains(self, events: Sequence[int]) -> bool: ...
    def most_likely(self, weights: Sequence[float], count: int) -> list[list[int]]: ...
    def __iter__(self) -> CutSetIterator: ...

@final
class CutSetIterator:
    def __iter__(self) -> Self: ...
    def __next__(self) -> list[int]: ...

@final
class Importances:
    events: Final[list[list[int]]]
    probability: Final[Bounds]
    birnbaum: Final[Bounds]
    achievement: Final[Bounds]
    reduction: Final[Bounds]
