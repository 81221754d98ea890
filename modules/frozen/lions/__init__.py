"""What is particular to lionpy. `app`, `board` and `kernel` say where this program runs."""

import _lions_app

app, board, kernel = _lions_app.identity()
