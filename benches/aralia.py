"""The Aralia fault trees: both bounds, with every probability within a factor of 3, against SCRAM."""

import os
import shutil
import subprocess
import xml.etree.ElementTree as ET

import imarkov as im
import reference_data
from harness import Row, Skip, benchmark, timed
from peers import assert_agree

#: SCRAM doesn't finish these in 25 s.
UNSOLVED = {"das9701", "nus9601"}


def scram(file):
    """The probability of the top event. Cut sets are limited to one event, to spare SCRAM's time."""
    command = ["scram", "--bdd", "--probability", "true", "-l", "1", os.fspath(file)]
    report = subprocess.run(command, capture_output=True, check=True).stdout
    return float(ET.fromstring(report).find(".//sum-of-products").get("probability"))


def bounds(file, **widening):
    return im.read(file, **widening).probability("failed", 1)


@benchmark
def aralia():
    if reference_data.folder() is None:
        raise Skip(reference_data.MISSING)
    if shutil.which("scram") is None:
        raise Skip("the scram command is not installed")
    folder = reference_data.folder().parent / "public" / "trees" / "aralia"
    for file in sorted(folder.glob("*.xml")):
        if file.stem in UNSOLVED:
            continue
        peer, value = timed(lambda file=file: scram(file))
        ours, wide = timed(lambda file=file: bounds(file, factor=3))
        assert_agree(bounds(file), [value, value], rtol=1e-5)
        assert wide.lower < value < wide.upper
        yield Row(f"{file.stem}, read and bounded, against SCRAM's one number", ours, peer, cost=3)
