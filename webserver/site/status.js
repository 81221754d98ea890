const mebibytes = (bytes) => (bytes / 2 ** 20).toFixed(1);

function describe(status) {
  return {
    connection: "Updated every second.",
    kernel: status.kernel === "sel4" ? "seL4" : "hosted (simulator)",
    board: status.board,
    python: status.python,
    address: status.address[0],
    clock: new Date(status.time * 1000).toISOString().slice(0, 19).replace("T", " "),
    uptime: `${Math.floor(status.uptime_s / 60)} min ${status.uptime_s % 60} s`,
    requests: status.requests,
    frames: `${status.network.rx_frames}, ${status.network.tx_frames}`,
    heap: `${mebibytes(status.heap_used)} of ${mebibytes(status.heap_used + status.heap_free)} MiB`,
  };
}

async function refresh() {
  let texts;
  try {
    texts = describe(await (await fetch("status.json")).json());
  } catch {
    texts = { connection: "The board is not answering. Trying again…" };
  }
  for (const [id, text] of Object.entries(texts)) {
    document.getElementById(id).textContent = text;
  }
  setTimeout(refresh, 1000);
}

refresh();
