"""Random programs in the PRISM language."""

import random


def random_program(seed, model):
    """Three modules that synchronise, in the part of the language where Storm agrees with PRISM."""
    choose = random.Random(seed).choice
    lines = [model]
    for own in "xyz":
        lines.append(f"module m{own} {own}:[0..2]; {own}b:bool;")
        for action in ("", "", "a", choose("ab"), choose("bc")):
            guard = f"{choose('xyz')}{choose(['<', '!=', '<='])}{choose('12')} | {choose('xyz')}b"
            p = f"({choose('xyz')}+1)/4"
            first = f"({own}'=mod({own}+{choose('xyz')}+1, 3))"
            lines.append(f"[{action}] {guard} -> {p}:{first} + 1-{p}:({own}b'=!{own}b);")
        lines.append("endmodule")
    return "\n".join([*lines, 'rewards "r" xb : y; [a] true : x+1; [] zb : 2; endrewards'])
