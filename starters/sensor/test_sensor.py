"""`lionpy_board` is this project, running on an emulated board."""


def test_a_hot_room_is_noticed(lionpy_board):
    assert lionpy_board.get("/").json() == {"celsius": 21, "too_hot": False}
    lionpy_board.set("ds3231", 35.5)
    lionpy_board.expect(r"35\.5 C")
    assert lionpy_board.get("/").json() == {"celsius": 35.5, "too_hot": True}
