"""Which safety integrity level does a whole loop reach over 20 years?

It has 2-of-3 sensors, 1-of-2 logic and 1-of-2 valves. Each failure rate is per hour, and known
within a factor of 3. The valves get a partial stroke every month and a full test every year, in turn.
"""

import imarkov as im

MONTH, YEAR = 730, 8760


def group(name, needed, channels, undetected, detected, **tests):
    def about(kind, rate):
        return im.Parameter(rate / 3, rate * 3, name=f"{name}.{kind}", nominal=rate)

    beta = im.Parameter(0.02, 0.1, name=f"{name}.beta", nominal=0.05)
    return im.voting(
        name,
        needed,
        channels,
        undetected=about("undetected", undetected),
        detected=about("detected", detected),
        beta=beta,
        beta_detected=beta / 2,
        repair=im.Parameter(1 / 24, 1 / 4, name=f"{name}.repair", nominal=1 / 8),
        **tests,
    )


yearly = im.ProofTest(YEAR, coverage=0.9)
stroke = im.ProofTest(MONTH, coverage=0.6)
sensors = group("sensors", 2, 3, 3e-7, 1e-6, test=yearly)
logic = group("logic", 1, 2, 5e-8, 1e-6, test=yearly)
valves = group("valves", 1, 2, 1e-6, 5e-7, test=[stroke, yearly], staggered=True)
loop = im.System(sensors | logic | valves, time_unit="h")

if __name__ == "__main__":
    for event in ("sensors", "logic", "valves", "failed"):
        pfd = loop.time_average(event, 20 * YEAR, rtol=1e-3)
        print(f"PFDavg of {event!r}: {pfd.lower:.1e} to {pfd.upper:.1e}")
    for level in (1, 2, 3):
        print(f"SIL {level}: {pfd.below(10**-level).value}")
