"""The benchmark's Functions that use libraries. Each imports its own, so that a peer can run its source."""


def optimum(n: int) -> str:
    import numpy as np
    from scipy import optimize

    stiffness = np.array([[4.0, 1.0], [1.0, 3.0 + n]])
    load = np.linalg.solve(stiffness, [1.0, 2.0]).sum()
    return f"{optimize.brentq(lambda x: x**3 - load, 0, 2):.8g}"


def beam(n: int) -> str:
    from Pynite import FEModel3D

    model = FEModel3D()
    model.add_material("steel", 210e6, 81e6, 0.3, 78.5)
    model.add_section("section", 84.5e-4, 1318e-8, 23130e-8, 51e-8)
    model.add_node("a", 0, 0, 0)
    model.add_node("b", 12, 0, 0)
    model.add_member("beam", "a", "b", "steel", "section")
    model.def_support("a", True, True, True, True, False, False)
    model.def_support("b", False, True, True, False, False, False)
    model.add_member_dist_load("beam", "Fy", -n, -n)
    model.analyze_linear()
    return f"{model.members['beam'].min_moment('Mz'):.8g}"
