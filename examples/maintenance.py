"""At which grade of wear should a bearing be replaced, if the rate of sudden failures is uncertain?

Monitoring shows the grade, from 0 for new to 4. Wear makes a sudden failure likelier, by an amount that is
known only within a factor of 3. Rates are per year, and costs in thousands.
"""

import math

import imarkov as im

GRADES = 5
wear = im.Parameter(1.5, 2.5, name="wear", nominal=2)
fragility = im.Parameter(0.01 / 3, 0.01 * 3, name="fragility", nominal=0.01)


def rule(state):
    if state == "failed":
        yield "repair", 0, (12, 26)
        return
    yield "run", min(state + 1, GRADES - 1), wear
    if state > 0:
        yield "replace", 0, 52
    for action in ["run", "replace"][: 1 + (state > 0)]:
        yield action, "failed", fragility * 3**state


bearing = im.ContinuousDecisions.explore(0, rule, time_unit="y")
# A replacement takes a week and costs 8, and a failure costs 60 beside the lost production.
cost = (
    im.ActionReward({"replace": 8 * 52}) + 60 * im.Jumps(None, "failed") + 200 * im.Reward("failed")
)

if __name__ == "__main__":
    policies = {
        "nominal": bearing.nominal().minimise().time_average(cost, math.inf).policy,
        "robust": bearing.minimise().time_average(cost, math.inf).policy,
    }
    for name, policy in policies.items():
        grade = min(state for state, action in policy.items() if action == "replace")
        chain = bearing.under(policy)
        expected, worst = (
            each.time_average(cost, math.inf).upper for each in (chain.nominal(), chain)
        )
        print(
            f"The {name} policy replaces from grade {grade}. "
            f"It costs {expected:.1f} a year at the nominal rates, and at worst {worst:.1f}."
        )

    # With three years left to run, replacing stops paying shortly before the end.
    schedule = bearing.minimise().accumulated(cost, 3, rtol=1e-4).policy
    schedule.plot().figure.savefig("maintenance.png")
