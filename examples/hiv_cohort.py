"""Is a second HIV drug worth its cost, whatever the rates of progression are?

The model and its figures are those of Chancellor, Hill, Sabin, Simpson and Youle (1997), as in Briggs,
Claxton and Sculpher, "Decision Modelling for Health Economic Evaluation" (2006). A and B are stages of
infection, C is AIDS and D is death. Each yearly cycle is paid at its end. Costs are discounted, and
life years are not.
"""

from scipy.stats import binomtest

import imarkov as im

YEARS, YEARS_OF_SECOND_DRUG, INTEREST = 20, 2, 1.06
CARE = {"A": 2756, "B": 3052, "C": 9007}
FIRST_DRUG, SECOND_DRUG, WORTH_OF_A_YEAR = 2278, 2086.5, 10_000
PATIENTS = {"A": 1734, "B": 1258, "C": 1749}
MOVED = {"AB": 350, "AC": 116, "AD": 17, "BC": 512, "BD": 15, "CD": 437}


def chance(move):
    """The exact 95% interval of one move."""
    test = binomtest(MOVED[move], PATIENTS[move[0]])
    return im.Parameter(*test.proportion_ci(0.95), name=move, nominal=test.statistic)


CHANCES = {move: chance(move) for move in MOVED}
RISK_RATIO = im.Parameter(0.365, 0.71, name="risk ratio", nominal=0.509)


def cycle(year, has_second_drug):
    ratio = RISK_RATIO if has_second_drug else 1
    moves = [(source, target, ratio * p) for (source, target), p in CHANCES.items()]
    stays = [(x, x, 1 - sum(p for source, _, p in moves if source == x)) for x in CARE]

    drugs = FIRST_DRUG + SECOND_DRUG * has_second_drug
    ends_in = {x: im.Jumps(set(CARE), x) for x in CARE}
    life = sum(ends_in.values())
    cost = sum((CARE[x] + drugs) * ends_in[x] for x in CARE)
    rewards = {
        "life years": life,
        "cost": cost / INTEREST,
        "net benefit": WORTH_OF_A_YEAR * life - cost / INTEREST**year,
    }
    return im.DiscreteChain.from_transitions(moves + stays, initial="A", rewards=rewards)


def arm(years_of_second_drug):
    years = range(1, YEARS + 1)
    return im.PhasedChain([(cycle(year, year <= years_of_second_drug), 1) for year in years])


ONE_DRUG, BOTH_DRUGS = arm(0), arm(YEARS_OF_SECOND_DRUG)

if __name__ == "__main__":
    for name, model in {"One drug": ONE_DRUG, "Both drugs": BOTH_DRUGS}.items():
        cost = model.nominal().accumulated("cost", YEARS, discount_factor=1 / INTEREST)
        life = model.nominal().accumulated("life years", YEARS)
        print(f"{name}: nominally {life.lower:.4f} life years, at a cost of {cost.lower:,.2f}.")

    gain = im.compare(BOTH_DRUGS, ONE_DRUG).accumulated("net benefit", YEARS)
    print(f"The second drug's net benefit is {gain.lower:,.0f} to {gain.upper:,.0f}.")
    print(f"It is least at the risk ratio {gain.lower_parameters['risk ratio']}.")
    print(f"Above 0: {gain.above(0).value}")
