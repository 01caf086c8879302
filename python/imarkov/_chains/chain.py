"""The base of every kind of chain: its times, and the chains that come from it."""

from __future__ import annotations

import os
from abc import abstractmethod
from typing import Literal, Self, Unpack

from .._base.arrays import Floats
from .._base.docstrings import documented
from .._drawings.chains import draw_chain
from .._drawings.drawing import Drawing
from .._input.aliases import (
    Blocks,
    Duration,
    Observations,
    ParameterGrid,
)
from .._models.lumping import lumped
from .._queries import phase_times
from .._queries.options import QueryOptions
from .._queries.questions import Question
from .._queries.sequences import SEQUENCE_KEYWORDS, maximal_sequences
from .._queries.solving import ask, solve
from .._results.bounds import Bounds
from .._results.sequences import Sequences
from .._results.sweep import Sweep
from .across import ChainGrid
from .holder import ModelHolder
from .queries import Queries


@documented()
class Chain(ModelHolder, Queries[Bounds]):
    """A set of Markov chains over named states, and the base of every kind of chain.

    Use it for annotations and ``isinstance``, and build one as a `ContinuousChain`, a
    `DiscreteChain` or a `PhasedChain`. Every kind answers the same queries with the same options.

    A chain is immutable. It can be pickled to pass it to another process, but not to store it.

    Examples
    --------
    $pump
    >>> isinstance(pump, im.Chain)
    True
    >>> pump.hitting_time("down")
    [49.9999, 100.001]
    """

    _is_homogeneous = False

    @property
    def duration(self) -> float:
        """The time until the last repeat of the phases ends.

        Returns
        -------
        float
            It is infinite for a chain without phases.

        Examples
        --------
        $tested_valve
        >>> tested.duration
        17520.0
        """
        return phase_times.total_duration(self._model)

    def sample_times(self, points: int = 200, until: Duration | None = None) -> Floats:
        """Times for a plot: evenly spaced ones, each end of a phase, and the last time before it.

        With these, the drops of a sawtooth are upright.

        Parameters
        ----------
        points : int, default 200
            The number of evenly spaced times.
        until : Duration, optional
            The last time; `duration` by default.

        Returns
        -------
        numpy.ndarray
            The times, in order.

        Raises
        ------
        ModelError
            If the last time is infinite, past the end, or after more than 100,000 phases.

        Examples
        --------
        $tested_valve
        >>> tested.sample_times(2).tolist()
        [0.0, 8759.999999999998, 8760.0, 17519.999999999996, 17520.0]
        """
        return phase_times.sample_times(self._model, points, until)

    @documented(SEQUENCE_KEYWORDS)
    def sequences(
        self,
        observations: Observations,
        reading: Literal["any", "markov"] = "any",
        **options: Unpack[QueryOptions],
    ) -> Sequences:
        """The maximal sequences of states at the times of the `observations`.

        One sequence beats another if every process that makes the other possible gives it a greater
        probability, jointly with the observations. A sequence is maximal if it is possible and none
        beats it. For a precise chain those are Viterbi's, with all their ties. Without an initial
        distribution, the chain may start anywhere.

        Parameters
        ----------
        observations : Observations
            $Observations
        reading : {"any", "markov"}, default "any"
            Whether rows and sensors may depend on the whole past, or only on the time and the
            state. The second leaves fewer sequences, and is the one for long records. Both cover
            constant chains.
        rtol : float, default 1e-06
            Where moves come from queries, as in continuous time, sequences whose probabilities are
            this close may count as tied.
        $options

        Returns
        -------
        Sequences
            It never leaves out a maximal sequence.

        Raises
        ------
        ModelError
            If there are no observations, they are impossible, or their times by the states are
            over 50 million.

        Examples
        --------
        $pump
        >>> alarm = {"down": (0.8, 0.9), "up": 0.02}
        >>> sorted(pump.sequences([(24, alarm), (48, "up")]))
        [('down', 'up'), ('up', 'up')]
        """
        return maximal_sequences(
            self._model, observations, reading, options, is_homogeneous=self._is_homogeneous
        )

    def across(self, grid: ParameterGrid, *, resume: Sweep | None = None) -> ChainGrid:
        """The same queries at every combination of some parameters' values or ranges.

        A query gives what `sweep` gives for `with_parameters` and that query, bit for bit. It is
        faster, because all the points run in one call to the compiled core.

        Parameters
        ----------
        grid : ParameterGrid
            $ParameterGrid
        resume : Sweep, optional
            An unfinished sweep of the same grid and query. Only its missing points are computed.

        Returns
        -------
        ChainGrid
            Its queries return a `Sweep`.

        Raises
        ------
        ModelError
            If the chain has no such parameter, a list is empty, a value is no finite number or
            range, or there are more than ten million points.

        Examples
        --------
        $pump_with_parameters
        >>> pump.across({"repair": [0.5, 1, (1, 2)]}).probability("down", 24)
        repair  lower       upper
        0.5     0.0196077   0.0384614
        1       0.00990099  0.0196079
        (1, 2)  0.00497512  0.0196079
        """
        return ChainGrid(self._model, grid, resume)

    @abstractmethod
    def homogeneous(self) -> Chain:
        """The same queries for constant unknowns: one matrix, with parameters shared by all states.

        Each distinct chain among phases has one matrix, which stays the same in every repeat.

        Returns
        -------
        HomogeneousChain

        Raises
        ------
        ModelError
            If the chain is lumped.

        Examples
        --------
        A rate that may change lets the job hurry into its second stage, and linger there.

        >>> import imarkov as im
        >>> rate = im.Parameter(0.5, 2)
        >>> job = im.ContinuousChain.from_transitions([(1, 2, rate), (2, 3, rate)], initial=1)
        >>> round(job.probability(2, 1).upper, 2)
        0.63
        >>> round(job.homogeneous().probability(2, 1).upper, 2)
        0.37
        """

    def lump(self, block_of: Blocks) -> Self:
        """A smaller, imprecise chain on blocks of states, whose bounds enclose this one's.

        The result keeps the initial distribution, the parameters, and the labels and rewards that
        are constant on blocks. It refuses the others, `homogeneous`, and jumps inside a block.

        Parameters
        ----------
        block_of : Blocks
            $Blocks

        Returns
        -------
        Chain
            A chain of the same kind, whose states are the blocks.

        Raises
        ------
        ModelError
            If a state has no block, or a homogeneous chain would have a block of several states.

        Examples
        --------
        >>> import imarkov as im
        >>> pump = im.ContinuousChain.from_transitions(
        ...     [("new", "worn", 0.1), ("new", "down", 0.01), ("worn", "down", 0.03)], initial="new"
        ... )
        >>> pump.hitting_time("down")
        [39.3939, 39.394]
        >>> pump.lump({"new": "up", "worn": "up", "down": "down"}).hitting_time("down")
        [33.3333, 100.001]
        """
        return self._with_model(lumped(self._model, block_of))

    def draw(self, path: str | os.PathLike[str] | None = None) -> Drawing:
        """A picture of the states and transitions, or of a system's fault tree, through Graphviz.

        Each transition shows the least and the greatest value that it has in the set, and each
        distinct phase has a frame. A tree of over 150 links or 20 levels is cut off at marked places.

        Parameters
        ----------
        path : str or os.PathLike, optional
            A file to save it in: .svg, .pdf or .png, or for the source .dot or .gv.

        Returns
        -------
        Drawing
            A notebook shows it.

        Raises
        ------
        ModelError
            If a chain has over 100 states, 300 transitions or 24 distinct phases.
        ModuleNotFoundError
            If the package graphviz isn't installed.
        FileNotFoundError
            If a picture is to be saved, and Graphviz's program ``dot`` isn't installed.

        Examples
        --------
        $pump
        >>> pump.draw("pump.dot").source.splitlines()[0]
        'digraph chain {'
        """
        drawing = self._drawing()
        if path is not None:
            drawing._save(path)
        return drawing

    def _drawing(self) -> Drawing:
        return draw_chain(self._model)

    def _may_split(self, options: QueryOptions) -> bool:
        """The witness of a chain with copies of some states would be of no use."""
        return not options.get("witness")

    def _ask(self, question: Question, options: QueryOptions) -> Bounds:
        return ask(self._model, question, options, solve)
