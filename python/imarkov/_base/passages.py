"""The passages that many docstrings share."""

#: The meaning of each name in `imarkov.typing`.
TYPE_MEANINGS = {
    "Event": """
        A state, a set of states, the name of a label, a Boolean mask over the states, a
        predicate on states, or ``Not(event)``. A tuple is one state.
    """,
    "Function": """
        A number for each state: an array, a ``{state: number}`` dict or series (other states
        have 0), a callable, a `Reward` or its name, or an event for its indicator. In a query
        or a named reward, a number can be a ``(low, high)`` pair or an `Expression` too.
    """,
    "JointFunction": """
        A function of several states: an array with an axis for each, a dict over tuples of
        states, or a callable that takes them as ``f(x1, x2, ...)``. The values of a dict or a
        callable can be ``(low, high)`` pairs, or an `Expression`.
    """,
    "Duration": "A number, or a timedelta if the chain has a unit of time.",
    "Times": """
        A time or a sequence of times, which costs one pass. Each is a number, or a timedelta if
        the chain has a unit of time. In discrete time they are whole numbers of steps.
    """,
    "InitialDistribution": """
        A state, an array of probabilities, or a ``{state: probability}`` dict or series in which
        a probability may be a ``(low, high)`` pair.
    """,
    "Observations": """
        ``(time, likelihood)`` pairs in any order, or a dict or series of them. A likelihood is a
        function that gives each state the probability or density of what was seen. An event in
        its place says that the state was in it. For an imprecise sensor, a ``(low, high)`` pair may
        stand for any of the numbers.
    """,
    "Interval": "A number, or a ``(low, high)`` pair.",
    "Amount": "What a reward pays: a number, a ``(low, high)`` pair, or an `Expression`.",
    "Rate": "A number, a ``(low, high)`` pair, or an `Expression` in parameters.",
    "Transitions": """
        ``(source, target, value)`` triples, a dict or series over ``(source, target)`` pairs, a
        dict of dicts, or a data frame with the headings of a table that `read` takes. A value is
        a number, a ``(low, high)`` pair, or an `Expression` in parameters.
    """,
    "ActionTransitions": """
        ``(source, action, target, value)`` tuples, a dict ``{source: {action: {target: value}}}``, or
        a data frame with the headings of a table that `read` takes. A value is a number, a
        ``(low, high)`` pair, or an `Expression` in parameters.
    """,
    "PolicyLike": """
        A ``{state: action}`` dict or series, a function of the state, or a list of
        ``(duration, policy)`` pairs in forward time. A state with one action needs no entry.
    """,
    "Policies": """
        A `Policy`, or a `Schedule` if the actions change with time. A sequence of times gives a
        tuple of them.
    """,
    "MatrixLike": """
        Nested lists, a NumPy array, a SciPy sparse matrix, a data frame, a dict of dicts, or a
        dict over ``(source, target)`` pairs. Rows are sources. Labels are matched by name.
    """,
    "ByState": "An array with a number for each state, or a ``{state: number}`` dict or series.",
    "ExitRates": """
        A ``(low, high)`` pair, in which each end is one number or one for each state, or a dict
        or series with a number or a pair for each state.
    """,
    "ParameterRanges": """
        A dict or series from parameters, or their names, to numbers or ``(low, high)`` pairs.
    """,
    "ParameterGrid": """
        A dict from the names of parameters to lists of numbers or ``(low, high)`` pairs. Every
        combination of them is a point.
    """,
    "AllowedTransitions": """
        ``(source, target)`` pairs, ``{source: [targets]}``, or a square mask of Booleans. A data
        frame is a mask that is read by name, or has the two columns "from" and "to".
    """,
    "Blocks": """
        The block of each state: a callable, a ``{state: block}`` dict or series, or a list.
    """,
    "PhaseLike": """
        A ``(chain, duration)`` pair, or a jump. A jump is a ``{state: state}`` dict (other states
        stay), a callable, or a `DiscreteChain`.
    """,
    "Values": """
        A float for one time and an initial distribution. Otherwise an array, whose first axis
        is for a sequence of times, and whose last is for the start states.
    """,
    "Verdicts": "One `Verdict` for bounds that are floats, and otherwise an array of them.",
    "Witnesses": """
        A `Witness`, or for a sequence of times a tuple of them. It is None without
        ``witness=True``, or if time ran out.
    """,
    "ParameterValues": """
        A dict with the value of each parameter, in the shape of the bounds. The key is the
        parameter's name, or the `Parameter` if it has none.
    """,
    "TimeUnit": """One of "s", "min", "h", "d" and "y", which is 8,760 hours.""",
    "Labelled": "A series or a data frame, which is matched to the states by its labels.",
    "AnyName": "A state or another name, of whatever hashable type you gave it.",
    "Floats": "A NumPy array of floats.",
    "Mask": "A NumPy array with a Boolean for each state.",
    "Axis": "The name of an axis of a result, and the labels along it.",
    "DaskClient": "A ``distributed.Client``.",
    "ChainOptions": "The keywords of the class methods that build chains, for ``typing.Unpack``.",
    "QueryOptions": "The keywords of the queries, for ``typing.Unpack``.",
}

_SECTIONS = {
    "query_failures": """
        Raises
        ------
        ModelError
            If an argument is invalid, or names something that the chain lacks.

        Warns
        -----
        ToleranceWarning
            If the bounds are valid, but wider than the tolerance asks.
    """,
    "query_result": """
        Returns
        -------
        Bounds
            Floats if there is an initial distribution, and otherwise arrays over the start
            states. A sequence of times adds a first axis. A `ChainGrid` gives a `Sweep`.

        $query_failures
    """,
    "estimator": """
        strength : float, optional
            Each state gets this many more transitions, which may go anywhere. It is 2 unless
            `confidence` is given.
        confidence : float, optional
            The probability, such as 0.95, with which the set is to hold the true matrix. Counts
            must then be whole. The manual's page on data says what this assumes.
        absorbing : Iterable[Hashable], optional
            The states that are never left. They need no counts and no time.
        allowed : AllowedTransitions, optional
            The only transitions that can happen, besides staying put.
            $AllowedTransitions
    """,
    "built_chain": """
        Returns
        -------
        ContinuousChain or DiscreteChain
            A chain of the class on which this is called.

        Raises
        ------
        ModelError
            If the input is invalid, or no matrix fits it. The message names the state at fault.
    """,
    "controller_result": """
        Returns
        -------
        DecisionBounds
            Bounds in the shape that a chain gives, with the policies that attain them.

        $query_failures
    """,
    "built_decisions": """
        Returns
        -------
        ContinuousDecisions or DiscreteDecisions
            A process of the class on which this is called.

        Raises
        ------
        ModelError
            If the input is invalid. The message names the state and the action at fault.
    """,
    "plot_parameters": """
        ax : matplotlib.axes.Axes, optional
            Where to draw; a new figure by default.
        log : bool, optional
            Whether the values get a log scale. By default they do if they span several decades.
        quantity : str, optional
            The title of the axis of values.
    """,
    "bounds_plot_parameters": """
        $plot_parameters
        label : str, optional
            The entry in the legend, for comparing several results on one `ax`.
        limit : float, optional
            A value to mark with a line.
    """,
    "plot_result": """
        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.

        Raises
        ------
        ModuleNotFoundError
            If matplotlib isn't installed.
    """,
}

#: The start of an example, so that each can be pasted and run alone.
_EXAMPLES = {
    "pump": """
        >>> import imarkov as im
        >>> pump = im.ContinuousChain.from_transitions(
        ...     [("up", "down", (0.01, 0.02)), ("down", "up", (0.5, 1))], initial="up"
        ... )
    """,
    "machine": """
        >>> import math
        >>> import imarkov as im
        >>> machine = im.ContinuousDecisions.from_transitions(
        ...     [
        ...         ("new", "run", "worn", (0.1, 0.2)),
        ...         ("worn", "run", "broken", (0.1, 0.5)),
        ...         ("worn", "replace", "new", 2),
        ...         ("broken", "replace", "new", (0.2, 0.4)),
        ...     ],
        ...     initial="new",
        ... )
        >>> cost = 10 * im.Reward("broken") + im.ActionReward({("worn", "replace"): 30})
    """,
    "best_policy": """
        $machine
        >>> policy = machine.minimise().time_average(cost, math.inf).policy
    """,
    "best_schedule": """
        $machine
        >>> schedule = machine.minimise().accumulated(cost, 20).policy
    """,
    "gate_parameters": """
        *inputs : Element
            Components or gates.
        name : str, optional
            The name by which queries, messages and drawings know it.
    """,
    "two_coins": """
        >>> import imarkov as im
        >>> a, b = im.Component("a", probability=0.5), im.Component("b", probability=0.5)
    """,
    "two_units": """
        >>> import imarkov as im
        >>> a, b = im.Component("a", failure=1), im.Component("b", failure=1)
    """,
    "pump_with_parameters": """
        >>> import imarkov as im
        >>> fail = im.Parameter(0.01, 0.02, name="fail")
        >>> repair = im.Parameter(0.5, 2, name="repair", nominal=1)
        >>> pump = im.ContinuousChain.from_transitions(
        ...     [("up", "down", fail), ("down", "up", repair)], initial="up"
        ... )
    """,
    "tested_valve": """
        >>> import imarkov as im
        >>> valve = im.ContinuousChain.from_transitions(
        ...     [("ok", "stuck", (1e-6, 3e-6))], initial="ok"
        ... )
        >>> tested = im.PhasedChain([(valve, 8760), {"stuck": "ok"}], repeat=2)
    """,
    "swept_pump": """
        $pump_with_parameters
        >>> def unavailability(repair):
        ...     return pump.with_parameters(repair=repair).probability("down", 24)
        >>> result = im.sweep(unavailability, {"repair": [0.5, 1, 2]})
    """,
    "ranked_pump": """
        $pump_with_parameters
        >>> ranking = im.sensitivity(lambda chain: chain.probability("down", 24), pump)
    """,
    "pumps_and_power": """
        >>> import imarkov as im
        >>> a, b = (im.Component(name, probability=(0.1, 0.2)) for name in "ab")
        >>> system = im.System((a & b) | im.Component("power", probability=0.01))
    """,
    "ranked_events": """
        $pumps_and_power
        >>> importance = system.importance(0)
    """,
    "witnessed_pump": """
        $pump
        >>> witness = pump.probability("down", 24, witness=True).upper_witness
    """,
}

PASSAGES = TYPE_MEANINGS | _SECTIONS | _EXAMPLES
