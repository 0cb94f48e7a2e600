"""The package's entry: every Component and Function in this module is exported."""

from typing import Annotated

from pipelinexlab import px


class Bending(px.Results):
    M_Rd: Annotated[float, px.result(unit="kN*m", description="Design moment resistance")]
    utilization: Annotated[float, px.result(unit="1", description="Moment over resistance")]


@px.component(key="bending_resistance", category="Steel")
def bending_resistance(
    M_Ed: Annotated[float, px.input(unit="kN*m", description="Design moment")],
    W: Annotated[float, px.input(unit="mm^3", description="Section modulus")],
    f_y: Annotated[float, px.input(unit="MPa", description="Yield strength")],
    gamma_M0: Annotated[float, px.setting(description="Partial factor")] = 1.0,
) -> Bending:
    """The bending resistance of a steel section, and how much of it is used."""
    M_Rd = W * f_y / gamma_M0 / 1e6
    return Bending(M_Rd=M_Rd, utilization=abs(M_Ed) / M_Rd)
