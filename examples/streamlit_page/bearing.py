"""The bearing pressure under a pad footing. `page.py` is a Streamlit page for it."""

from typing import Annotated

from pipelinexlab import px


class Bearing(px.Results):
    pressure: Annotated[float, px.result(unit="kPa", description="Bearing pressure")]
    utilisation: Annotated[float, px.result(description="Pressure over capacity")]


@px.function(key="bearing_pressure")
def bearing_pressure(
    load: Annotated[float, px.input(unit="kN")],
    width: Annotated[float, px.input(unit="m")],
    capacity: Annotated[float, px.input(unit="kPa")],
) -> Bearing:
    if width <= 0 or capacity <= 0:
        raise ValueError("the width and the capacity must be above zero")
    pressure = load / width**2
    return Bearing(pressure=pressure, utilisation=pressure / capacity)


flow = px.Flow(
    "bearing_check", label="Bearing check", description="A square pad footing under a central load."
)
pad = flow.node(
    "pad",
    bearing_pressure,
    inputs={
        "load": flow.input("load", float, unit="kN", description="Column load"),
        "width": flow.input("width", float, unit="m", description="Width of the pad"),
        "capacity": flow.input("capacity", float, unit="kPa", description="Allowable bearing pressure"),
    },
)
flow.result("pressure", pad.results.pressure)
flow.result("utilisation", pad.results.utilisation)

if __name__ == "__main__":
    px.Client().save(flow)
