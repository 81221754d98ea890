"""What tells this board from others that run the same image."""

import _lions_identity


def serial_number() -> str | None:
    """Return the hardware's serial number: None if it has none, or the system does not read it."""
    return _lions_identity.serial_number() or None
