"""The componentize-py peer's guest: the same sum as `load_effect`."""


class WitWorld:
    def moment(self, span: float) -> float:
        return 35.0 * span**2 / 8
