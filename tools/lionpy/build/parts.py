"""What a library gives to the programs that link it."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple


class Parts(NamedTuple):
    """Objects are named from the variant's folder."""

    objects: Sequence[str] = ()
    on_demand: Sequence[str] = ()  # linked only if something refers to them, as from an archive
    flags: Sequence[str] = ()  # for the program's own sources
    private: Sequence[str] = ()  # those of the objects whose names a user's C may use for its own

    @property
    def files(self) -> list[str]:
        return [*self.objects, *self.on_demand]

    @property
    def link_inputs(self) -> list[str]:
        return [*self.objects, "-Wl,--start-lib", *dict.fromkeys(self.on_demand), "-Wl,--end-lib"]


def joined(parts: Iterable[Parts]) -> Parts:
    return Parts(*(list(chain(*column)) for column in zip(*parts, strict=True)))
