"""Pairs of expressions, equal or subtly unequal, and SymPy's verdict on them."""

from random import Random

import sympy

_NAMES = {"e": sympy.E, "i": sympy.I, **{name: sympy.Symbol(name, real=True) for name in "xy"}}
# Otherwise simplify leaves 1 + tan(x + 7)² - 1/cos(x + 7)² as it is.
_NAMES["tan"] = lambda angle: sympy.sin(angle) / sympy.cos(angle)


def _identity(rng):
    a, b, c, d = (rng.randint(2, 12) for _ in range(4))
    u = rng.choice(["x", f"({a}*x)", f"(x+{b})", "(x*y)"])
    return rng.choice(
        [
            (f"({a}*x+{b})*(x-{c})", f"{a}*x^2+({b - a * c})*x-{b * c}"),
            (f"(x+{a})^3", f"x^3+{3 * a}*x^2+{3 * a * a}*x+{a**3}"),
            (f"({a}*x-{b}*y)*({a}*x+{b}*y)", f"{a * a}*x^2-{b * b}*y^2"),
            (f"{a}/(x-{b})+{c}/(x+{d})", f"({a + c}*x+({a * d - b * c}))/((x-{b})*(x+{d}))"),
            (f"(x^2-{a * a})/({b}*x+{a * b})", f"(x-{a})/{b}"),
            (f"sqrt({a * a * b})+{c}", f"{c}+{a}*sqrt({b})"),
            (f"{c}/(sqrt({a * a + 1})-{a})", f"{c}*sqrt({a * a + 1})+{a * c}"),
            (f"{c}*sin(2*{u})", f"{2 * c}*sin({u})*cos({u})"),
            (f"{c}*cos(2*{u})", f"{c}-{2 * c}*sin({u})^2"),
            (f"{c}/cos({u})^2", f"{c}+{c}*tan({u})^2"),
            (f"e^({a}*x+{b})", f"e^{b}*(e^x)^{a}"),
            (f"{a}^(x+2)*{b}", f"{a * a * b}*{a}^x"),
            (f"ln({a}*x^2+{a * b})", f"ln({a})+ln(x^2+{b})"),
            (f"sqrt({a * a}*(x-{b * c * d})^2)", f"{a}*abs(x-{b * c * d})"),
            (f"({a}+{b}*i)*({c}-{d}*i)", f"{a * c + b * d}+({b * c - a * d})*i"),
            (f"{a}*atan(1)+{b}", f"{a}*pi/4+{b}"),
        ]
    )


def _spoilt(rng, text):
    digits = [at for at, one in enumerate(text) if one in "2345678" and text[at - 1] != "^"]
    at = rng.choice(digits) if digits else None
    changed = [
        text + f"+10^(-{rng.randint(6, 60)})",
        text + f"+x/10^{rng.randint(6, 30)}",
        f"({text})*1.000000000001",
        text[:at] + str(int(text[at]) + 1) + text[at + 1 :] if digits else text,
        text.replace("+", "-", 1),
        text.replace("abs", "").replace("pi", "3.141592653589793").replace("e^", "2.718281828^"),
        text.replace("cos", "sin"),
        text if "cos" in text or "^2" in text else text.replace("x", "abs(x)"),
    ]
    return rng.choice([one for one in changed if one != text])


def pairs(count, seed=0):
    """Every other one has a small change, which seldom leaves it equal."""
    rng = Random(seed)
    for number in range(count):
        key, typed = rng.sample(_identity(rng), 2)
        yield key, _spoilt(rng, typed) if number % 2 else typed


def sympy_verdict(key, typed):
    left, right = (sympy.sympify(text, _NAMES, rational=True) for text in (key, typed))
    return sympy.simplify(left - right) == 0
