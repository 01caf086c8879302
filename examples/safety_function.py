"""Does a safety function with two channels, one of which is enough, keep PFDavg below 1e-3?

Rates are per hour. A proof test once a year finds 90% of the failures that diagnostics miss.
"""

import imarkov as im

YEAR = 8760

undetected = im.Parameter(1e-6 / 3, 3e-6, name="undetected", nominal=1e-6)
detected = im.Parameter(1e-6, 9e-6, name="detected", nominal=3e-6)
beta = im.Parameter(0.02, 0.1, name="beta", nominal=0.05)
repair = im.Parameter(1 / 24, 1 / 4, name="repair", nominal=1 / 8)

rates = {"undetected": undetected, "detected": detected, "beta": beta, "beta_detected": beta / 2}
test = im.ProofTest(YEAR, coverage=0.9)
function = im.System(im.voting("channels", 1, 2, **rates, repair=repair, test=test))

for claim, model in [
    ("the nominal rates", function.nominal()),
    ("every rate in its range", function),
    (
        "undetected below 1.5e-6, beta below 5%",
        function.with_parameters(undetected=(1e-6 / 3, 1.5e-6), beta=(0.02, 0.05)),
    ),
]:
    pfd = model.time_average("failed", 10 * YEAR)
    print(f"With {claim}: PFDavg in {pfd}; below 1e-3: {pfd.below(1e-3).value}")
