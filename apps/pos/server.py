"""The payment server. It runs on the host, and keeps a tab for each card in SQLite.

It speaks the lines of LionsOS's Kitty. A terminal sends "100 SALE CARD AMOUNT", and is answered
"200 TEXT" for a charge or "4xx TEXT" for a refusal. A sale is stored with its answer before that is
sent. One that comes again gets the same answer, and is not charged again.
"""

import argparse
import contextlib
import re
import socketserver
import sqlite3
import time

TAB_CENTS_MAX = 5000
LINE_BYTES_MAX = 200
SILENCE_S_MAX = 15  # A terminal sends "200 0 0" every 4 s.
# Kitty puts a space before each byte of a card's identifier.
SALE = re.compile(rb"100 (\w{1,40}) ([0-9a-fA-F ]{1,60}) ([0-9]{1,6})(?:\.([0-9]{1,2}))?\r?\n")
SCHEMA = """CREATE TABLE IF NOT EXISTS sales (
    id TEXT, card TEXT, cents INTEGER, charged INTEGER, answer TEXT, time INTEGER,
    PRIMARY KEY (id, card))"""


def dollars(cents: int) -> str:
    return f"${cents // 100}.{cents % 100:02}"


def settle(ledger: sqlite3.Connection, sale: str, card: str, cents: int) -> str:
    with ledger:
        ledger.execute("BEGIN IMMEDIATE")  # Two connections may bring one sale at once.
        query = "SELECT answer FROM sales WHERE id = ? AND card = ?"
        if earlier := ledger.execute(query, (sale, card)).fetchone():
            return str(earlier[0])
        query = "SELECT TOTAL(cents) FROM sales WHERE card = ? AND charged"
        tab = int(ledger.execute(query, (card,)).fetchone()[0]) + cents
        charged = tab <= TAB_CENTS_MAX
        answer = f"200 Your tab is {dollars(tab)}" if charged else "410 Your tab is full"
        row = (sale, card, cents, charged, answer, int(time.time()))
        ledger.execute("INSERT INTO sales VALUES (?, ?, ?, ?, ?, ?)", row)
    print(f"sale {sale}: {dollars(cents)} from card {card}: {answer}", flush=True)
    return answer


class Terminal(socketserver.StreamRequestHandler):
    timeout = SILENCE_S_MAX
    ledger_path = ""

    def send(self, line: str) -> None:
        self.wfile.write(f"{line}\n".encode())

    def handle(self) -> None:
        ledger = sqlite3.connect(self.ledger_path, timeout=30, isolation_level=None)
        with contextlib.closing(ledger), contextlib.suppress(OSError):
            # Kitty numbers its sales from this.
            self.send(f"101 {ledger.execute('SELECT COUNT(*) + 1 FROM sales').fetchone()[0]}")
            # A line that was cut short could hold a part of an amount.
            while (line := self.rfile.readline(LINE_BYTES_MAX)).endswith(b"\n"):
                if match := SALE.fullmatch(line):
                    sale, card, whole, part = (each.decode() for each in match.groups(b""))
                    cents = int(whole + part.ljust(2, "0"))
                    self.send(settle(ledger, sale, card.replace(" ", "").lower(), cents))
                elif line.startswith(b"200 "):
                    hour, minute = time.localtime()[3:5]
                    self.send(f"100 {hour:02}:{minute:02}")
                else:
                    self.send("400 That is not a sale")


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


def main() -> None:
    parser = argparse.ArgumentParser(description="The payment server for apps/pos.")
    parser.add_argument("--address", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=3737)
    parser.add_argument("--ledger", default="ledger.sqlite", metavar="FILE")
    options = parser.parse_args()
    Terminal.ledger_path = options.ledger
    try:
        with contextlib.closing(sqlite3.connect(options.ledger)) as ledger:
            ledger.execute(SCHEMA)
        server = Server((options.address, options.port), Terminal)
    except (OSError, sqlite3.Error) as error:
        parser.error(f"cannot serve {options.ledger} on port {options.port}: {error}")
    print(f"listening on port {server.server_address[1]}", flush=True)
    with server, contextlib.suppress(KeyboardInterrupt):
        server.serve_forever()


if __name__ == "__main__":
    main()
