"""The largest sizes that are accepted; the manual's page on input lists them."""

# Numbers in one result: 8 GB of them.
MAX_CELLS = 10**9
# Splits that a splitter may offer; each costs time in proportion to the rows.
MAX_SPLITS = 20_000
# Values in a list of allowed actions.
MAX_CHOICES = 10**7
# Rules of a model that is meant to be read.
MAX_RULES = 256


def check_limit(size: float, name: str, limit: int, advice: str = "") -> None:
    """Refuse a size beyond its limit. Call it before anything is allocated."""
    if not size <= limit:
        shown = f"{size:,.0f}" if size < 1e15 else "more than 1e15"
        raise ValueError(
            f"{name} is {shown}, which is past the limit of {limit:,}. {advice}".strip()
        )
