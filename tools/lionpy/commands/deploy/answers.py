"""What a board answers, and the words for it. docs/reference/formats.md gives the layout."""

from enum import IntEnum, auto
from typing import NamedTuple

from lionpy.commands.deploy.update_file import FORMAT
from lionpy.wiring.fixed import Fixed

MAGIC = FORMAT.text("UPDATE_ANSWER_MAGIC").encode()
ANSWER = FORMAT.structure("update_answer_t")


class Outcome(IntEnum):
    @staticmethod
    def _generate_next_value_(name: str, *_: object, **__: object) -> int:
        return FORMAT.number(f"OUTCOME_{name}")

    SEND = FORMAT.number("OUTCOME_FINE")
    TRYING = auto()
    KEPT = auto()
    UNCHANGED = auto()
    ROLLED_BACK = auto()
    NOT_AN_UPDATE = auto()
    UNKNOWN_FORMAT = auto()
    UNSIGNED = auto()
    OTHER_KEY = auto()
    ALTERED = auto()
    TRUNCATED = auto()
    OVERSIZED = auto()
    OTHER_SYSTEM = auto()
    OTHER_APP = auto()
    REPLAYED = auto()
    OTHER_IMAGE = auto()
    NO_PARTITION = auto()
    SMALL_PARTITION = auto()
    FOREIGN_PARTITION = auto()
    DISK_FAILED = auto()
    INTERRUPTED = auto()
    RESTARTING = auto()
    BUSY = auto()
    IMAGE_RUNS = auto()
    IMAGE_FAILED = auto()
    NO_CARD = auto()
    OTHER_BOARD = auto()
    OTHER_LAYOUT = auto()
    OVERSIZED_IMAGE = auto()
    TOO_MANY_KEYS = auto()


_WORDS = {
    Outcome.KEPT: "healthy, and kept",
    Outcome.UNCHANGED: "unchanged: the board already runs these files",
    Outcome.ROLLED_BACK: "rolled back: {text}",
    Outcome.NOT_AN_UPDATE: "refused: it is not an update",
    Outcome.UNKNOWN_FORMAT: (
        "refused: the board reads only updates up to format {figure}; flash it with a newer image"
    ),
    Outcome.UNSIGNED: "refused: it is not signed",
    Outcome.OTHER_KEY: "refused: it is signed with another key than the board's",
    Outcome.ALTERED: "refused: it was altered after it was signed",
    Outcome.TRUNCATED: "refused: it is truncated, after {figure:,} bytes",
    Outcome.OVERSIZED: "refused: it is larger than the board's updates.size of {figure:,} bytes",
    Outcome.OTHER_SYSTEM: 'refused: it is for another system; the board is "{text}"',
    Outcome.OTHER_APP: "refused: the board updates no app of that name",
    Outcome.REPLAYED: (
        "refused: it is old or replayed; the board takes only versions above {figure}"
    ),
    Outcome.OTHER_IMAGE: (
        "refused: the board's image differs in {differences}, which an update cannot carry;"
        " use --image, or --anyway to send the app's files alone"
    ),
    Outcome.NO_PARTITION: "failed: the board has no such disk or partition as updates.disk names",
    Outcome.SMALL_PARTITION: "failed: the board's partition for updates needs {figure:,} bytes",
    Outcome.FOREIGN_PARTITION: (
        "failed: the board's partition for updates holds other data;"
        " if that may be lost, write zeros over its first 4 KiB"
    ),
    Outcome.DISK_FAILED: "failed: the board could not read or write its disk",
    Outcome.INTERRUPTED: (
        "failed: the board's updater was restarted, or rolled a version back; deploy again"
    ),
    Outcome.RESTARTING: "stored, and the board restarts",
    Outcome.BUSY: "failed: an image is on trial; deploy again when that has ended",
    Outcome.IMAGE_RUNS: "refused: it is old or replayed; the board runs this image already",
    Outcome.IMAGE_FAILED: "refused: it is old or replayed, and was rolled back: {text}",
    Outcome.NO_CARD: (
        "refused: the board was not booted from a card, so it has no slot for an image;"
        " flash it with one from `lionpy build --format card`"
    ),
    Outcome.OTHER_BOARD: "refused: it is for another kind of board; this one is {text}",
    Outcome.OTHER_LAYOUT: (
        "refused: it was built for a card with other partitions or another boot key;"
        " only flashing a new card changes those"
    ),
    Outcome.OVERSIZED_IMAGE: "refused: it is larger than the card's slot of {figure:,} bytes",
    Outcome.TOO_MANY_KEYS: (
        "refused: the board remembers only {figure} replacements of its images' key;"
        " give it new images first"
    ),
}
_DIFFERENCES = {
    Fixed.SETTINGS: "system.toml, or which apps use sqlite3",
    Fixed.NATIVE: "native code, shared folders or roots",
    Fixed.ADDRESSES: "its network addresses",
    Fixed.RUNTIME: "the release of lionpy",
}


def describe_differences(differs: Fixed) -> str:
    return " and in ".join(_DIFFERENCES[each] for each in differs)


class Answer(NamedTuple):
    outcome: Outcome
    differs: Fixed
    figure: int
    text: str

    @property
    def is_success(self) -> bool:
        return self.outcome in (Outcome.KEPT, Outcome.UNCHANGED)

    def __str__(self) -> str:
        differences = describe_differences(self.differs)
        words = _WORDS[self.outcome].format(differences=differences, **self._asdict())
        if self.is_success and differences:
            return f"{words}; but the board's image differs in {differences}, and stays as it was"
        return words


def parse_answer(data: bytes) -> Answer:
    """Raise ValueError unless it is one."""
    answer = ANSWER.unpack(data)
    if answer["magic"] != MAGIC:
        raise ValueError(answer["magic"])
    # An app chose the text, and it goes to a terminal.
    printable = "".join(filter(str.isprintable, answer["text"].decode(errors="replace")))
    if answer["outcome"] == Outcome.IMAGE_FAILED and not printable:
        printable = "the board was reset before it could try the image"
    differs = Fixed(answer["differs"] & sum(Fixed))
    return Answer(Outcome(answer["outcome"]), differs, answer["figure"], printable)
