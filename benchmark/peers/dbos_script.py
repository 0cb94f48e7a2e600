"""A whole script with one DBOS step. Its arguments are a database's URL, a span and a load."""

import sys

from dbos import DBOS

DBOS(config={"name": "benchmark", "system_database_url": sys.argv[1], "log_level": "ERROR"})


@DBOS.step()
def moment(span: float, load: float) -> float:
    return load * span**2 / 8


@DBOS.workflow()
def beam(span: float, load: float) -> float:
    return moment(span, load)


DBOS.launch()
print(beam(float(sys.argv[2]), float(sys.argv[3])))
