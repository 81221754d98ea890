const SECONDS_SHOWN = 60;
const histories = { rates: [], heaps: [] };
let previous;

const mebibytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MiB`;
const element = (id) => document.getElementById(id);

function plot(id, value, top) {
  const values = (histories[id] = [...histories[id], value].slice(-SECONDS_SHOWN));
  const scale = 19 / Math.max(top, ...values);
  const start = SECONDS_SHOWN - values.length;
  const line = values.map((each, index) => `L${start + index} ${20 - each * scale}`).join("");
  element(id).setAttribute("d", `M${start} 21${line}V21Z`);
}

function describeDomain(domain, index, elapsedMs) {
  const item = element("domain").content.firstChild.cloneNode(true);
  const usedUs = domain.cpu_us - (previous?.domains[index].cpu_us ?? 0);
  const percent = Math.min(100, Math.max(0, usedUs / elapsedMs / 10));
  const restarts = domain.restarts ? `restarted ${domain.restarts}× · ` : "";
  item.className = domain.state;
  item.style.setProperty("--load", `${percent}%`);
  item.firstChild.textContent = domain.name === "idle_driver" ? "(idle)" : domain.name;
  item.lastChild.textContent =
    restarts + (domain.state === "running" ? `${percent.toFixed(1)} %` : domain.state);
  return item;
}

function show(status) {
  if (previous?.uptime_ms >= status.uptime_ms) previous = undefined; // The board was reset.
  const elapsedMs = status.uptime_ms - (previous?.uptime_ms ?? 0);
  const rate = previous ? Math.max(0, status.requests - previous.requests) / elapsedMs * 1000 : 0;
  const heapBytes = status.heap_used + status.heap_free;
  const texts = {
    connection: "Live",
    requests: status.requests.toLocaleString("en"),
    traffic: `${rate.toFixed(0)} a second · connections: ${status.http.connections}`,
    heap: mebibytes(status.heap_used),
    memory: `of ${mebibytes(heapBytes)} · packets: ${mebibytes(status.network.memory_bytes)}`,
    kernel: status.kernel === "sel4" ? "seL4" : "hosted (simulator)",
    board: status.board,
    python: status.python,
    address: status.address[0],
    uptime: `${Math.floor(status.uptime_s / 60)} min ${status.uptime_s % 60} s`,
  };
  for (const [id, text] of Object.entries(texts)) element(id).textContent = text;
  element("connection").className = "running";
  plot("rates", rate, 10);
  plot("heaps", status.heap_used, heapBytes);
  const items = status.domains.map((domain, index) => describeDomain(domain, index, elapsedMs));
  for (const kind of ["app", "service", "driver"]) {
    element(`${kind}s`).replaceChildren(...items.filter((_, n) => status.domains[n].kind === kind));
  }
  previous = status;
}

const events = new EventSource("events");
events.onmessage = (event) => show(JSON.parse(event.data));
events.onerror = () => {
  element("connection").textContent = "The board is not answering";
  element("connection").className = "faulted";
};
