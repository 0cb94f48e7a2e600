"""Why something cannot be captured."""


class Uncapturable(Exception):
    """`problem` continues a sentence that begins with the variable being captured."""

    def __init__(self, problem: str, help: str, location: str = "") -> None:
        self.problem = problem
        self.help = help
        self.location = location
        # The variable, filled in by the innermost one that this passes through.
        self.subject = ""


def from_environment(location: str = "") -> Uncapturable:
    return Uncapturable(
        "was read from the environment, and would be saved with the Function's source",
        "make it an input; for a credential, declare the capability `secret:NAME`",
        location,
    )


def stale(file: str, location: str = "") -> Uncapturable:
    return Uncapturable(
        f"was loaded from {file}, whose text no longer matches the loaded code",
        "run the script again, or reload the module and declare the Flow again",
        location or file,
    )
