"""How each starter item's key follows from its stem.

A derivation is handed the stem's formulas: q[i] is the i-th, and q.value(i) what stands after its
equals sign. It gives the key, the key of each gap, or for a multi item a test of whether an option
is right.
"""

from itertools import combinations, permutations, product

import sympy as sp
from sympy.calculus.util import continuous_domain, function_range

from tests.support.latex import variable

a, b, k, n, t, x, y = map(variable, "abkntxy")
alpha, beta, theta = map(variable, ("alpha", "beta", "theta"))
f, g = sp.Function("f"), sp.Function("g")
DIE = range(1, 7)


def only(values):
    (value,) = values
    return value


def simplified(q):
    return sp.simplify(q[0].doit())


def zero(relation):
    return relation.lhs - relation.rhs


def solutions(relation, unknown=x):
    """Over the reals at which both sides are defined."""
    domain = continuous_domain(relation.lhs, unknown, sp.Reals)
    domain &= continuous_domain(relation.rhs, unknown, sp.Reals)
    if isinstance(relation, sp.Eq):
        return sp.FiniteSet(*sp.solve(relation, unknown)) & domain
    return sp.solveset(relation, unknown, sp.Reals) & domain


def solved(q):
    return solutions(q[0])


def chance(outcomes, event):
    outcomes = list(outcomes)
    return sp.Rational(sum(bool(event(outcome)) for outcome in outcomes), len(outcomes))


def arithmetic_term(start, index):
    return start[0] + (index - 1) * only({start[1] - start[0], start[2] - start[1]})


def geometric_term(start, index):
    return start[0] * only({start[1] / start[0], start[2] / start[1]}) ** (index - 1)


def line_equation(line):
    return only(sp.solve(line.equation(x, y), y))


def side_angle_side(q):
    angle = q.value(2)
    corner = (q.value(1) * sp.cos(angle), q.value(1) * sp.sin(angle))
    return sp.Triangle((0, 0), (q.value(0), 0), corner)


def local_maximum(curve):
    turns = sp.solve(curve.diff(x), x)
    return only(curve.subs(x, at) for at in turns if curve.diff(x, 2).subs(x, at) < 0)


def greatest_of_wave(wave):
    turn = sp.solve(wave.diff(x), x)[0]
    return sp.Max(wave.subs(x, turn), wave.subs(x, turn + sp.pi))


def vertex(curve):
    at = only(sp.solve(curve.diff(x), x))
    return sp.Matrix([at, curve.subs(x, at)])


def both_roots_beyond(q):
    left = zero(q[1])
    distinct = sp.solveset(sp.discriminant(left, x) > 0, k, sp.Reals)
    axis_beyond = sp.solveset(vertex(left)[0] > q[2], k, sp.Reals)
    return distinct & axis_beyond & sp.solveset(left.subs(x, q[2]) > 0, k, sp.Reals)


def functional_equation(q):
    at = only(q[2].args)
    equations = [q[0].subs(x, at), q[0].subs(x, 1 - at)]
    return sp.solve(equations, [f(at), f(1 - at)])[q[2]]


def right_triangle_cosine(q):
    assert q.value(1) == sp.pi / 2
    adjacent = sp.sqrt(q.value(2) ** 2 - q.value(3) ** 2)
    return sp.cos(sp.Triangle((0, 0), (adjacent, 0), (adjacent, q.value(3))).angles[sp.Point(0, 0)])


def log_inequality(q):
    """Between the points where the sides meet or end, one trial value settles each stretch."""
    left, right = q[0].lhs, q[0].rhs
    domain = continuous_domain(left, x, sp.Reals) & continuous_domain(right, x, sp.Reals)
    stretches = (domain - solutions(sp.Eq(left, right))).args
    return sp.Union(*(part for part in stretches if q[0].subs(x, (part.inf + part.sup) / 2)))


def recurrence(q):
    term = q.value(0)
    for _ in range(1, only(q[2].args)):
        term = q.value(1).subs(sp.Function("a")(n), term)
    return term


def length_of_difference(q):
    first, second = sp.Matrix([q.value(0), 0]), sp.Matrix([x, y])
    lengths = [second.norm() ** 2 - q.value(1) ** 2, (first + second).norm() ** 2 - q.value(2) ** 2]
    return only({(first - sp.Matrix(found)).norm() for found in sp.solve(lengths, [x, y])})


def union_of_independent(q):
    first, second = q.value(0), q.value(1)
    return 1 - (1 - first) * (1 - second)


def made_by_second_machine(q):
    faulty = [q[0] * q[1], (1 - q[0]) * q[2]]
    return faulty[1] / sum(faulty)


def tangent(q):
    curve, at = q.value(0), q.value(1)
    return line_equation(sp.Line((at, curve.subs(x, at)), slope=curve.diff(x).subs(x, at)))


def enclosed_area(q):
    gap = q.value(0) - q.value(1)
    return abs(sp.integrate(gap, (x, *sorted(sp.solve(gap, x)))))


def sum_of_solutions(q):
    equation = sp.expand_trig(zero(q[0])).subs(sp.cos(x) ** 2, 1 - sp.sin(x) ** 2)
    sines = sp.solve(equation, sp.sin(x))
    return sum(sp.Union(*(sp.solveset(sp.sin(x) - sine, x, q[1].as_set()) for sine in sines)))


def ends(interval):
    assert interval == sp.Interval.open(interval.inf, interval.sup)
    return interval.inf, interval.sup


def largest_box(q):
    volume, sides = x * (q[0] - 2 * x) ** 2, sp.Interval(0, q[0] / 2)
    greatest = sp.maximum(volume, x, sides)
    return only(sp.solveset(volume - greatest, x, sides)), greatest


DERIVATIONS = {
    "num-01": simplified,
    "num-02": simplified,
    "num-03": lambda q: sp.expand(q[0]),
    "num-04": lambda q: sp.factor(q[0]),
    "num-05": simplified,
    "num-06": lambda q: (1 + q[0]) * (1 - q[1]),
    "num-07": lambda q: sp.radsimp(q[0]),
    "num-08": simplified,
    "num-09": lambda q: only({sp.simplify(q[1].subs(x, root)) for root in sp.solve(q[0], x)}),
    "num-10": lambda q: sp.expand(q[1]).coeff(q[0]),
    "num-11": lambda q: q[0] % q[1],
    "eqn-01": solved,
    "eqn-02": solved,
    "eqn-03": lambda q: q[0].subs(sp.solve([q[1], q[2]])),
    "eqn-04": solved,
    "eqn-05": solved,
    "eqn-06": solved,
    "eqn-07": lambda q: solutions(q[1]),
    "eqn-08": lambda q: only(sp.solve(sp.discriminant(zero(q[0]), x), q[1])),
    "eqn-09": lambda q: q[3].subs(zip((alpha, beta), sp.solve(q[0], x), strict=True)),
    "eqn-10": solved,
    "eqn-11": lambda q: ends(both_roots_beyond(q)),
    "fun-01": lambda q: q[1].replace(f, sp.Lambda(x, q.value(0))),
    "fun-02": lambda q: line_equation(sp.Line(tuple(q[0]), tuple(q[1]))),
    "fun-03": lambda q: only(sp.solve(k / q.value(3) - q.value(2), k)) / q.value(5),
    "fun-04": lambda q: vertex(q.value(0)),
    "fun-05": lambda q: q.value(0).subs(x, x - q[1]) + q[3],
    "fun-06": lambda q: (
        q[2].replace(f, sp.Lambda(x, q.value(0))).replace(g, sp.Lambda(x, q.value(1)))
    ),
    "fun-07": lambda q: lambda curve: sp.simplify(curve + curve.subs(x, -x)) == 0,
    "fun-08": lambda q: function_range(q.value(0), x, q[1].as_set()),
    "fun-09": lambda q: only(sp.solve(q.value(0) - y, x)).subs(y, x),
    "fun-10": lambda q: sp.minimum(q[0], x, q[1].as_set()),
    "fun-11": functional_equation,
    "tri-01": right_triangle_cosine,
    "tri-02": simplified,
    "tri-03": simplified,
    "tri-04": lambda q: side_angle_side(q).area,
    "tri-05": lambda q: q[2].subs(theta, only(v for v in sp.solve(q[0]) if q[1].subs(theta, v))),
    "tri-06": lambda q: side_angle_side(q).sides[1].length,
    "tri-07": lambda q: sp.periodicity(q.value(0), x),
    "tri-08": simplified,
    "tri-09": lambda q: q[1].subs(theta, sp.solve(q[0], theta)[0]),
    "tri-10": lambda q: greatest_of_wave(q[0]),
    "tri-11": sum_of_solutions,
    "exp-01": simplified,
    "exp-02": simplified,
    "exp-03": simplified,
    "exp-04": simplified,
    "exp-05": simplified,
    "exp-06": solved,
    "exp-07": lambda q: only(sp.solve(q[1] / 2 ** (t / q[0]) - q[2], t)),
    "exp-08": simplified,
    "exp-09": solved,
    "exp-10": lambda q: len(str(q[0])),
    "exp-11": lambda q: ends(log_inequality(q)),
    "seq-01": lambda q: arithmetic_term(q[1], q[0]),
    "seq-02": lambda q: geometric_term(q[1], q[0]),
    "seq-03": lambda q: arithmetic_term(q[1], n),
    "seq-04": recurrence,
    "seq-05": lambda q: sum(q[1] + row * q[2] for row in range(q[0])),
    "seq-06": lambda q: sp.summation(q[0] * q[1] ** k, (k, 0, sp.oo)),
    "seq-07": simplified,
    "seq-08": lambda q: q.value(1) - q.value(1).subs(n, n - 1),
    "seq-09": simplified,
    "seq-10": simplified,
    "geo-01": lambda q: (q[0] - q[1]).norm(),
    "geo-02": lambda q: sp.lambdify((a, b), q[2], "sympy")(q.value(0), q.value(1)),
    "geo-03": lambda q: sp.RegularPolygon((0, 0), 1, q[0]).interior_angle,
    "geo-04": lambda q: q[2] * (q[1] / q[0]) ** 3,
    "geo-05": lambda q: only(sp.solve(q.value(0).dot(q.value(1)), q[2])),
    "geo-06": lambda q: sp.sqrt(-zero(q[0]).subs(sp.solve([zero(q[0]).diff(v) for v in (x, y)]))),
    "geo-07": lambda q: sp.acos(q[0].normalized().dot(q[1].normalized())),
    "geo-08": lambda q: q[0] + (q[1] - q[0]) * q[2][0] / sum(q[2]),
    "geo-09": lambda q: sp.Line(zero(q[1]), x=x, y=y).distance(sp.Point(*q[0])),
    "geo-10": length_of_difference,
    "geo-11": lambda q: sp.Plane(*(tuple(q[i]) for i in range(3))).distance(sp.Point(0, 0, 0)),
    "pro-01": lambda q: chance(range(q[0] + q[1]), lambda ball: ball < q[0]),
    "pro-02": lambda q: chance(product(DIE, DIE), lambda roll: sum(roll) == q[0]),
    "pro-03": lambda q: len(list(combinations(range(q[1]), q[0]))),
    "pro-04": lambda q: chance(product("HT", repeat=q[0]), lambda tosses: "H" in tosses),
    "pro-05": lambda q: chance(permutations(range(q[0] + q[1]), 2), lambda two: max(two) < q[0]),
    "pro-06": lambda q: len(set(permutations(q[0]))),
    "pro-07": union_of_independent,
    "pro-08": lambda q: chance(
        product([face % q[1] == 0 for face in DIE], repeat=q[0]), lambda hits: sum(hits) == q[2]
    ),
    "pro-09": made_by_second_machine,
    "pro-10": lambda q: sp.Rational(sum(map(max, product(DIE, DIE))), len(DIE) ** 2),
    "cal-01": lambda q: q[0].diff(x),
    "cal-02": simplified,
    "cal-03": simplified,
    "cal-04": tangent,
    "cal-05": lambda q: local_maximum(q.value(1)),
    "cal-06": lambda q: q[0].diff(x),
    "cal-07": enclosed_area,
    "cal-08": lambda q: lambda curve: bool(sp.minimum(curve.diff(x), x, sp.Reals) >= 0),
    "cal-09": largest_box,
    "cal-10": simplified,
}
