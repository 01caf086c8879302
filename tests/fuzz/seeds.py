"""Small valid inputs that show the fuzzer each format's syntax."""

TABLES = [
    "from,to,lower rate (1/h),upper rate (1/h)\r\nup,worn,1e-4,3e-4\r\nworn,up,0.1,0.2\r\n",
    'Pumps\n\nsource;target;rate (FIT);EF;note\na;b;1.234,5;3;"x ""y"""\n;c;2,5×10⁻¹;2;\nTotal;;3\n',
    "from|to|λ|±|unit\n(0, 1)|(1, 1)|2e-6|50%|per hour\n# c\n(1, 1)|'007|1/4|0.1|%/1000 h\n",
    "from\tto\tprobability\n0\t1\t[0.1, 0.3]\n0\t0\t70% - 90%\n1\t0\t0.5 to 1\n1\t1\t0.2 ± 50%\n",
    "from,to,rate,min,max,p95,scenario\n,,×1e-6/h,,,,\na,b,2,1,3,4,x\nb,a,3 FPMH,,,4,x\nAll ±20%\n",
    ",A,B,D,Total\nA,90.2,9.8,0.0,100\nB,5.0,90.0,5.0,100\nD,-,,100,100\n",
    "rate (per million hours);a;b\na;-1,5;1,5\nb;2;-2\nAll rates in FIT\n",
    "-1,1\n2,-2\n",
    (
        "from,to,rate\r\na,b,1.0\r\nb,a,2.0\r\n#: label,l,a\n#: reward,r,a,2\n"
        "#: action reward,r,b,1\n#: transition reward,t,a,b,3,0\n#: jumps,j,0,2\n"
        "#: jumps from,j,0,a\n#: jumps to,j,0,b\n#: initial,a,0.5,1\n#: initial,b,0,0.5\n"
        "#: time unit,h\n#: unusable,u,why\n"
    ),
    (
        'from,to,probability\n"(0,)","(1,)",1\n"(1,)","(0,)",1\n#: state,"(1,)"\n#: state,"(0,)"\n'
        "#: variable,x\n"
    ),
    "from,to,rate\n1.5,True,1\n#: state,1.5,float\n#: state,True,bool\n",
]

DRN = [
    (
        "// Exported by storm\n@type: CTMC\n@value_type: double\n@parameters\n\n@reward_models\n"
        "r s \n@nr_states\n2\n@nr_choices\n2\n@model\nstate 0 !2 [1, 0] init\n\taction 0 [0, 1/2]\n"
        '\t\t1 : 2\nstate 1 !0.3333333333 [0, 2] "a b"\n\taction go [1, 0]\n\t\t0 : 0.3333333333\n'
    ),
    (
        "// Exported by PRISM\n@type: MDP\n@value_type: double-interval\n@reward_models\n \n"
        "@nr_states\n2\n@model\nstate 0 [[1, 2]] init\naction 0 [3]\n0 : [0.1, 0.5]\n"
        "1 : [0.5, 0.9]\nstate 1 [0] init\naction 0 [0]\n1 : 1\n"
    ),
    (
        '// Written by imarkov\n// imarkov: ["#: time unit", "h"]\n'
        '// imarkov: ["#: transition reward", "t", "(0,)", "(1,)", 3, 0]\n'
        '// imarkov: ["#: initial", "(0,)", 1]\n// imarkov: ["#: variable", "x"]\n'
        '// imarkov: ["#: label", "l"]\n// imarkov: ["#: reward", "r", "(1,)", 2.5]\n'
        '@type: CTMC\n@nr_states\n2\n@model\nstate 0 ![1.0,2.0]\n// name: "(0,)"\naction 0\n'
        '1 : [1.0, 2.0]\nstate 1 !0\n// name: "(1,)"\n'
    ),
]

#: The files that an input of the explicit formats is cut into, at each form feed.
EXPLICIT_FILES = [".tra", ".lab", ".sta", ".srew", ".trew", "1.srew", ".c.state.rew", ".trans.rew"]
EXPLICIT = [
    (
        '# Transitions (CTMC)\n2 3\n0 1 1 a\n0 1 [2,3] b\n1 0 3e0\n\f0="init" 1="full"\n0: 0\n1: 1\n'
        '\f(x,b)\n0:(0,true)\n1:(-1,false)\n\f# Reward structure "r"\n2 1\n0 2\n\f2 1\n0 1 4 b\n'
        "\f2 1\n1 [1,2]\n"
    ),
    "# Transitions (IMDP)\n2 2 3\n0 0 0 [0.1,0.5]\n0 0 1 [0.5,0.9]\n1 0 1 1\n\f\f\f\f2 2 1\n1 0 1 2\n",
    "dtmc\n0 1 1/2\n0 0 0.5\n1 1 1\n\f#DECLARATION\ninit a\n#END\n0 init\n1 a\n\f\f\f\f\f0 2\n\f0 1 3\n",
    "2 3\n0 2:1 3:0\n1 4:0\n",
    "2 3\n0 1 2\n0 1 3\n1 0 4\n\f\f\f\f2 1\n0 1 5\n",
]

#: A form feed comes before the caller's constants.
LANGUAGE = [
    (
        "ctmc\nconst int N; const double r = 10^-3 * max(1, 2.5e0); const bool c = !false;\n"
        "formula f = n < N ? 1 - r : pow(2, mod(n, 3));\nglobal g : bool init c;\nmodule q // x\n"
        "n : [0..N] init floor(N/2);\n[a] n < N & g -> [1, 2] : (n' = n + 1);\n"
        "<> n > 0 | !g -> f : (n' = n - 1) + log(8, 2) : (g' = true);\nendmodule\n"
        'label "l" = n = N <=> g;\nrewards "r" "l" : n % 2; [a] true : 1/3; endrewards\n\fN=3'
    ),
    (
        "dtmc\nmodule m x : [-1..1]; [a] x != 1 => x <= 0 -> 0.5 : (x' = min(x + 1, 1)) + 1/2 : true;"
        "\nendmodule\nmodule n = m [x = y, a = b] endmodule\ninit x >= 0 & y = ceil(0.5) endinit\n"
        "system (m {a <- b} |[b]| n) / {b} endsystem\nrewards [] x = 0 : round(1.5); endrewards\n"
    ),
    (
        "mdp\nmodule m i : int init 0; [s] i < 3 -> (i' = func(floor, i + 1)); endmodule\n"
        "module n b : bool; [s] true -> [0.1, 0.9] : (b' = !b) + [0.1, 0.9] : true; endmodule\n"
        "module o z : bool; endmodule system (m || n) ||| o endsystem\n"
    ),
]

#: The words of a command line after the file, one to a line.
COMMANDS = [
    "probability\nnot:up,(2,true)\n--time\n0..10:3\ninf\n--initial\nup=0.9,down=0.1\n--below\n1",
    "posterior\nup=1,down=20\n-t\n1\n--seen\n2\n!broken\n--column\nlower=p05\n--absorbing\n(1, 2)",
]

GALILEO = [
    (
        '// c\ntoplevel "T";\n"T" or g F p;\ng 2of3 a b s;\ns csp c d;\np pand-excl a c;\n'
        "F pdep=0.2 a b;\nS seq a d;\nM mutex b c;\na lambda=0.5 dorm=0.3 repair=2;\nb prob=0.1;\n"
        "c lambda=1 phases=2;\nd lambda=1e-3 dorm=0; /* e */\n"
    ),
    "param x;\ntoplevel g;\ng vot1 a failed w;\na lambda=2*x dorm=x;\nfailed prob=x/2;\nw rate=3 shape=2;",
]


def _open_psa(formula, *definitions):
    gate = f'<define-gate name="g">{formula}</define-gate>'
    tree = f'<define-fault-tree name="t">{gate}{"".join(definitions)}</define-fault-tree>'
    return f"<opsa-mef>{tree}</opsa-mef>"


def _floats(*values):
    return "".join(f'<float value="{value}"/>' for value in values)


_A, _X, _TIME = '<event name="a"/>', '<parameter name="x"/>', "<system-mission-time/>"
_EXPRESSIONS = [
    f"<exponential>{_X}<mul>{_floats(2)}{_TIME}</mul></exponential>",
    f"<mul>{_floats(0.5)}<GLM>{_floats(0.1)}{_X}{_floats(1)}{_TIME}</GLM></mul>",
    f"<Weibull>{_floats(9, 2, 0)}{_TIME}</Weibull>",
    f"<periodic-test>{_X}{_floats(1, 9, 3)}{_TIME}</periodic-test>",
    f"<lognormal-deviate>{_floats(0.1, 3, 0.95)}</lognormal-deviate>",
    f"<histogram>{_floats(0)}<bin>{_floats(1, 2)}</bin></histogram>",
    f"<div><pow>{_floats(2, 3)}</pow><add>{_floats(9, 1)}</add><exp>{_floats(1)}</exp></div>",
]
_PARAMETER = f'<define-parameter name="x" unit="fit">{_floats(5)}</define-parameter>'
OPEN_PSA = [
    *(
        _open_psa(_A, f'<define-basic-event name="a">{each}</define-basic-event>', _PARAMETER)
        for each in _EXPRESSIONS
    ),
    *(
        _open_psa(
            f'<cardinality min="1" max="1">{_A}<not><event name="b"/></not></cardinality>',
            f'<define-CCF-group name="x" model="{model}"><members><basic-event name="a"/>'
            f'<basic-event name="b"/></members><distribution>{_floats(0.1)}</distribution>'
            f"<factors><factor>{_floats(1)}</factor></factors></define-CCF-group>",
        )
        for model in ("beta-factor", "MGL", "alpha-factor", "phi-factor")
    ),
    _open_psa(f'<imply>{_A}<constant value="true"/></imply>')
    + '\f<opsa-mef><define-component name="c" role="private"><define-house-event name="a" '
    'role="public"><constant value="true"/></define-house-event></define-component></opsa-mef>',
]

PARTS = [
    "Tag,rate (FIT),EF,MTTR (h),test interval,offset (d),coverage\na,200,3,8,6 months,1,90%\nb,1,,,,,\n",
    "Plant\n\nNo.;name;MTBF;lower;upper;probability;qty\n;;years;;;;\n1;a;2,5;1;4;;1\n2;b;;;;0,1;1\n",
    "part\tλDU\tλDD\t±\tunit\trepair rate\tunit\na\t1\t2\t5%\tFPMH\t1\tper day\n# c\nTotal\t1\n",
    "name,mean,unit,MTTF (h)\na,0.1,per demand,\nb,1e-3 - 2e-3,1/h,700\n",
]
