"""Open the objects that older releases stored. Nothing here is fitted.

An older pickle names its classes by their former modules, which ``_names`` supplies
with an import hook. ``_migration`` then takes each estimator's state to today's format.
Format 3 is converted to today's classes. The models of formats 1 and 2 worked
differently, so their ``predict`` is kept here, with the field names that they stored.
"""

import sys

from skutility._persistence import register_migration
from skutility._stored._migration import migrated
from skutility._stored._names import OldModuleFinder


def register() -> None:
    """Make objects of every older format loadable."""
    if OldModuleFinder not in sys.meta_path:  # The package may be reloaded.
        sys.meta_path.append(OldModuleFinder)
    register_migration(migrated)
