"""`lionpy_board` is this project, running on an emulated board."""


def test_the_site_is_served(lionpy_board):
    page = lionpy_board.get("/")
    assert page.status == 200
    assert "<h1>" in page.text
    assert lionpy_board.get("/status").json()["kernel"] in ("sel4", "hosted")
    assert lionpy_board.get("/main.py").status == 404
