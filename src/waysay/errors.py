"""The one error that the library raises for anything a user can put right."""


class WaysayError(Exception):
    """Bad input or settings. The message gives the place, the value and the next step."""


def examples(names: list[str], most: int = 3) -> str:
    """The first few of a long list, for a message."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def missing_extra(purpose: str, extra: str) -> WaysayError:
    return WaysayError(f"{purpose} needs an extra. {how_to_install(extra)}")


def how_to_install(extra: str) -> str:
    return f"In waysay's checkout, run: pip install '.[{extra}]'"


def cause_of(error: Exception) -> str:
    """A library's error, in one line."""
    return str(error).partition("\n")[0] or type(error).__name__
