"""Calculations with real libraries. Run as a script, it prints what they give natively."""

import json

from pipelinexlab import px


@px.function(key="pynite")
def pynite() -> list[float]:
    from Pynite import FEModel3D

    model, b, h = FEModel3D(), 400, 1500
    model.add_material("steel", 210000, 81000, 0.3, 7.85e-9)
    model.add_section("plate", b * h, h * b**3 // 12, b * h**3 // 12, 2 * 10**10)
    model.add_node("a", 0, 0, 0)
    model.add_node("b", 24000, 0, 0)
    model.add_member("beam", "a", "b", "steel", "plate")
    model.def_support("a", True, True, True, True, False, False)
    model.def_support("b", False, True, True, False, False, False)
    model.add_member_dist_load("beam", "Fy", -35, -35)
    found = []
    for analyze in model.analyze, model.analyze_linear, model.analyze_PDelta:
        analyze()
        found += [model.members["beam"].min_moment("Mz"), model.members["beam"].min_deflection("dy")]
    return found


@px.function(key="anastruct")
def anastruct() -> list[float]:
    from anastruct import SystemElements

    frame = SystemElements(EA=15000, EI=5000)
    for ends in [[0, 0], [0, 5]], [[0, 5], [5, 5]], [[5, 5], [5, 0]]:
        frame.add_element(ends)
    frame.add_support_fixed(1)
    frame.add_support_hinged(4)
    frame.point_load(2, Fx=30)
    frame.q_load(-10, 2)
    frame.solve()
    beam = frame.get_element_results(2)
    return [beam["Mmax"], beam["Mmin"], frame.get_node_displacements(2)["ux"]]


@px.function(key="scipy")
def scipy() -> list[float]:
    import numpy as np
    from scipy import integrate, linalg, optimize

    stiffness = np.array([[4, 1], [1, 3]]) * 1500**3
    return [
        optimize.minimize(optimize.rosen, [1.3, 0.7], jac=optimize.rosen_der, method="SLSQP", tol=1e-20).x[0],
        optimize.brentq(lambda x: x**3 - 2, 0, 2),
        optimize.linprog([-1, -2], [[1, 1]], [4], bounds=(0, 3)).fun,
        *optimize.curve_fit(lambda x, slope: slope * x, np.arange(4), [0, 2, 4, 6])[0],
        *linalg.eigh(stiffness)[0],
        integrate.solve_ivp(lambda _, y: -y, (0, 1), [1]).y[0, -1],
    ]


@px.function(key="pandas")
def pandas() -> list[float]:
    import pandas as pd

    plates = pd.DataFrame({"kind": list("aab"), "b": [400, 300, 200], "h": [1500, 900, 2000]})
    plates["inertia"] = plates.b * plates.h**3 // 12
    return [*plates.groupby("kind").inertia.sum(), *plates.merge(plates, on="kind").inertia_x]


@px.function(key="matplotlib")
def matplotlib() -> list[float]:
    import matplotlib.pyplot as plt
    import numpy as np

    figure, axes = plt.subplots()
    counts = axes.hist(np.arange(25) ** 2, color="red")[0]
    axes.set_title("$M_{Ed}$ (kN·m)")
    figure.canvas.draw()
    red = (np.asarray(figure.canvas.buffer_rgba()) == [255, 0, 0, 255]).all(axis=2)
    return [*counts, *axes.get_ylim(), red.sum()]


@px.function(key="sympy")
def sympy() -> list[float]:
    import sympy

    x = sympy.Symbol("x")
    return [float(value) for value in (sympy.integrate(x * (24 - x), (x, 0, 24)), *sympy.solve(x**2 - 2))]


@px.function(key="pint")
def pint() -> list[float]:
    import pint

    units = pint.UnitRegistry()
    return [(400 * units.mm * (1500 * units.mm) ** 3 / 12).m_as("m^4"), units("50 ksi").m_as("MPa")]


@px.function(key="fluids")
def fluids() -> list[float]:
    import fluids

    return [fluids.friction_factor(Re=1e5, eD=1e-4), fluids.ATMOSPHERE_1976(5000).rho]


@px.function(key="mpmath")
def mpmath() -> list[float]:
    import mpmath

    return [float(mpmath.quad(lambda x: mpmath.exp(-x * x), [0, mpmath.inf])), float(mpmath.zeta(3))]


CASES = {
    case.key: case for case in (pynite, anastruct, scipy, pandas, matplotlib, sympy, pint, fluids, mpmath)
}

if __name__ == "__main__":
    print(json.dumps({key: list(map(float, case())) for key, case in CASES.items()}))
