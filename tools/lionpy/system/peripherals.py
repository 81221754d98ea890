"""The keys of an app that grant it a board's own devices."""

from lionpy.system.table import Table


class PeripheralGrants(Table):
    entropy: bool = True
