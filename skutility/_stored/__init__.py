"""Opens objects that older releases stored. It fits nothing, and no room imports it."""

from skutility._input import register_migration
from skutility._stored._migration import migrated
from skutility._stored._names import register_names


def register() -> None:
    """Make objects of every older format loadable."""
    register_names()
    register_migration(migrated)
