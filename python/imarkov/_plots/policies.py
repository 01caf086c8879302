"""Pictures of policies."""

from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from .axes import MOST_NAMES
from .style import literal_text, name_ticks, new_axes

#: More actions than there are distinct colours get a scale of colours, by their order.
_PALETTE, _SCALE = "tab10", "viridis"
_MOST_IN_LEGEND = 10


def draw_policy(policy: Mapping[Hashable, Hashable], ax: Axes | None) -> Axes:
    ax = ax or new_axes()
    numbers = _numbered([policy])
    heights = [numbers[action] for action in policy.values()]
    ax.plot(heights, "o", markersize=6 if len(policy) <= MOST_NAMES else 2)
    name_ticks(ax.xaxis, list(policy), "state")
    name_ticks(ax.yaxis, list(numbers), "action")
    if sum(len(literal_text(state)) + 2 for state in list(policy)[:MOST_NAMES]) > 2 * MOST_NAMES:
        ax.tick_params("x", labelrotation=90)
    ax.set_ylim(-0.5, max(len(numbers), 1) - 0.5)
    ax.grid(axis="y", alpha=0.3)
    return ax


def draw_schedule(
    ends: Sequence[float],
    policies: Sequence[Mapping[Hashable, Hashable]],
    time_title: str,
    ax: Axes | None,
) -> Axes:
    ax = ax or new_axes()
    numbers, states = _numbered(policies), list(policies[0])
    is_few = len(numbers) <= _MOST_IN_LEGEND
    colours = colormaps[_PALETTE] if is_few else colormaps[_SCALE].resampled(len(numbers))
    palette = ListedColormap([colours(number) for number in numbers.values()])
    table = np.array([[numbers[policy[state]] for policy in policies] for state in states])
    rows = np.arange(len(states) + 1) - 0.5
    mesh = ax.pcolormesh(ends, rows, table, cmap=palette, vmin=-0.5, vmax=len(numbers) - 0.5)
    mesh.set_rasterized(True)
    name_ticks(ax.yaxis, states, "state")
    ax.invert_yaxis()
    ax.set_xlabel(time_title)
    if is_few:
        keys = [Patch(color=palette(i), label=literal_text(name)) for name, i in numbers.items()]
        ax.legend(handles=keys, title="action", loc="upper left", bbox_to_anchor=(1, 1))
    else:
        name_ticks(ax.figure.colorbar(mesh, ax=ax).ax.yaxis, list(numbers), "action")
    return ax


def _numbered(policies: Sequence[Mapping[Hashable, Hashable]]) -> dict[Hashable, int]:
    """The actions that are taken, in order of appearance, or in their own if they are numbers."""
    actions = list(dict.fromkeys(action for policy in policies for action in policy.values()))
    if all(isinstance(action, int | float) for action in actions):
        actions.sort(key=float)  # type: ignore[arg-type]
    return {action: number for number, action in enumerate(actions)}
