START_BYTES: int
DATA_BYTES: int
START: int
MORE: int
END: int
ABANDON: int
POLL_NOW: int

class Conversation:
    def put(self, kind: int, data: bytes, /) -> bool: ...
    def answer(self) -> tuple[int, str, str] | None: ...

def pull_status() -> tuple[int, int, str] | None: ...
