// The status page. It uses the public API alone, by relative paths so that it works under a proxy's prefix.
// Whatever the server says reaches the document as text, never as markup.

const REFRESH_MS = 1000;
const CHART_POINTS = 60;
const LONGEST_OUTPUT = 100000;

/** @type {(id: string) => any} */
const element = (id) => document.getElementById(id);

// Null while signed out: {token, devices, isAdmin, history, counted, timer}.
let view = null;

// ---- The API ----

class Refusal extends Error {
  constructor(status, problem) {
    super(problem.detail ?? `the server answered with status ${status}`);
    this.status = status;
    this.log = problem.log;
  }
}

async function call(token, method, path, body, signal) {
  const response = await fetch(path, { method, body, signal, headers: { Authorization: `Bearer ${token}` } });
  if (!response.ok) throw new Refusal(response.status, await response.json().catch(() => ({})));
  return response;
}

const get = async (token, path) => (await call(token, "GET", path)).json();

// Returns a function that sums a metric's samples, or those of one device.
function readMetrics(text) {
  const samples = [...text.matchAll(/^telecl_(\w+)(?:\{(?:device="(\d+)")?.*\})? (\S+)$/gm)];
  return (name, device) =>
    sum(samples.filter((sample) => sample[1] === name && (!device || sample[2] === device)), (sample) => +sample[3]);
}

// ---- Figures ----

const sum = (items, measure) => items.reduce((total, item) => total + measure(item), 0);
const formatCount = (count) => Math.round(count).toLocaleString("en");

function formatBytes(bytes) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

// The admin sees the server's counters, and anyone else those of their own sessions.
function countersOf(sessions, metric) {
  if (metric) return new Map([["", ["launches_total", "written_bytes_total", "read_bytes_total"].map((name) => metric(name))]]);
  return new Map(sessions.map((session) => [session.id, [session.launches, session.bytes_written, session.bytes_read]]));
}

function recordRates(counters) {
  const now = performance.now();
  const before = view.counted;
  view.counted = { counters, time: now };
  if (!before) return;
  const rate = (index) =>
    sum([...counters], ([key, values]) => Math.max(0, values[index] - (before.counters.get(key)?.[index] ?? 0))) /
    ((now - before.time) / 1000);
  view.history = [...view.history, { launches: rate(0), written: rate(1), read: rate(2) }].slice(-CHART_POINTS);
}

// ---- Drawing ----

function notify(text) {
  element("notice").textContent = text;
  element("notice").hidden = !text;
}

function newRow(...cells) {
  const row = document.createElement("tr");
  for (const cell of cells) row.insertCell().append(...[cell].flat());
  return row;
}

// Returns the value at the chart's top.
function drawChart(id, series) {
  const peak = Math.max(0, ...series.flatMap((name) => view.history.map((point) => point[name])));
  const start = CHART_POINTS - view.history.length;
  series.forEach((name, line) => {
    const points = view.history.map(
      (point, i) => `${((start + i) / (CHART_POINTS - 1)) * 100},${100 - (point[name] / (peak || 1)) * 100}`,
    );
    element(id).children[line].setAttribute("points", points.join(" "));
  });
  return peak;
}

function drawRates() {
  const last = view.history.at(-1) ?? { launches: 0, written: 0, read: 0 };
  element("launch-rate").textContent = `${formatCount(last.launches)} a second`;
  element("write-rate").textContent = `${formatBytes(last.written)}/s in`;
  element("read-rate").textContent = `${formatBytes(last.read)}/s out`;
  element("launch-peak").textContent = `Last minute; peak ${formatCount(drawChart("launch-chart", ["launches"]))}`;
  element("traffic-peak").textContent = `Last minute; peak ${formatBytes(drawChart("traffic-chart", ["written", "read"]))}/s`;
}

function drawDevices(sessions, metric) {
  const rows = view.devices.map((device) => {
    const own = sessions.filter((session) => session.device === device.id);
    const used = metric ? metric("memory_bytes", device.id) : sum(own, (session) => session.memory);
    const bar = Object.assign(document.createElement("progress"), { max: device.memory || 1, value: used });
    const state = metric && !metric("device_up", device.id) ? " (not working)" : "";
    const memory = [bar, `${formatBytes(used)} of ${formatBytes(device.memory)}`];
    return newRow(device.id, device.name + state, device.type, device.compute_units, memory);
  });
  element("devices").replaceChildren(...rows);
}

function drawCache(metric) {
  const hits = metric?.("cache_hits_total");
  const builds = hits + metric?.("cache_misses_total");
  element("cache-hits").textContent = metric ? `${formatCount(hits)} of ${formatCount(builds)} builds were hits` : "";
  element("cache-detail").textContent = metric
    ? `Entries: ${formatCount(metric("cache_entries"))}, in ${formatBytes(metric("cache_bytes"))}`
    : "Only the admin token sees the cache.";
}

function newSessionRow(id) {
  const button = Object.assign(document.createElement("button"), { textContent: "End", onclick: () => endSession(id) });
  const row = newRow(id, "", "", "", "", "", button);
  row.dataset.id = id;
  return row;
}

// Rows stay in place, so that a button keeps its focus and a click is not lost to a refresh.
function drawSessions(sessions) {
  const rows = new Map([...element("sessions").rows].map((row) => [row.dataset.id, row]));
  for (const session of sessions) {
    const row = rows.get(session.id) ?? element("sessions").appendChild(newSessionRow(session.id));
    const state = session.streams ? "connected" : `idle for ${formatCount(session.idle)} s`;
    const texts = [session.token, session.device, formatBytes(session.memory), formatCount(session.launches), state];
    texts.forEach((text, i) => (row.cells[i + 1].textContent = text));
    rows.delete(session.id);
  }
  for (const row of rows.values()) row.remove();
  element("no-sessions").hidden = sessions.length > 0;
}

// ---- Actions ----

async function refresh(current) {
  try {
    const { sessions } = await get(current.token, "v1/sessions");
    const metric = current.isAdmin ? readMetrics(await (await call(current.token, "GET", "metrics")).text()) : null;
    if (view !== current) return;
    recordRates(countersOf(sessions, metric));
    drawDevices(sessions, metric);
    drawRates();
    drawCache(metric);
    drawSessions(sessions);
    if (current.wasLost) notify("");
    current.wasLost = false;
  } catch (error) {
    if (view !== current) return;
    if (error.status === 401) signOut();
    current.wasLost = true;
    notify(error instanceof Refusal ? error.message : "The server does not answer; these figures are old.");
  }
  if (view === current) current.timer = setTimeout(refresh, REFRESH_MS, current);
}

async function endSession(id) {
  if (!confirm(`End session ${id}? Its kernels stop and its buffers are lost.`)) return;
  await call(view.token, "DELETE", `v1/sessions/${encodeURIComponent(id)}`).catch((error) => notify(error.message));
}

function showSignedIn(signedIn) {
  element("sign-in").hidden = signedIn;
  element("status").hidden = element("sign-out").hidden = element("scope").hidden = !signedIn;
}

async function signIn(text) {
  try {
    const token = /^https?:\/\//.test(text) ? decodeURIComponent(new URL(text).username) : text;
    const { devices } = await get(token, "v1/devices");
    const isAdmin = await call(token, "HEAD", "v1/tokens").then(() => true, () => false);
    view = { token, devices, isAdmin, history: [] };
    sessionStorage.setItem("token", token);
    element("token").value = "";
    element("scope").textContent = `${location.host}, ${isAdmin ? "the whole server" : "your own sessions"}`;
    element("device").replaceChildren(...devices.map((device) => new Option(`${device.id}: ${device.type}`, device.id)));
    notify("");
    await refresh(view);
    showSignedIn(view !== null);
  } catch (error) {
    signOut();
    notify(error.status === 401 ? "The server refused that token." : error.message);
  }
}

function signOut() {
  clearTimeout(view?.timer);
  job?.abort();
  view = null;
  sessionStorage.removeItem("token");
  showSignedIn(false);
}

// ---- The playground ----

// Aborting it hangs up, which stops the kernel.
let job = null;

function readSizes(id) {
  const text = element(id).value.trim();
  if (text && !/^\d+([\s,x]+\d+){0,2}$/.test(text)) throw new Error(`${id} size: "${text}" is not 1 to 3 whole numbers`);
  return text ? text.split(/[\s,x]+/).map(Number) : null;
}

// The arguments travel as they were typed, because JavaScript would round a 64-bit integer.
function jobBody() {
  const typed = element("arguments").value.trim() || "[]";
  try {
    JSON.parse(typed);
  } catch (error) {
    throw new Error(`arguments: ${error.message}`, { cause: error });
  }
  const fields = {
    source: element("source").value,
    global: readSizes("global"),
    local: readSizes("local"),
    device: element("device").value,
  };
  return `${JSON.stringify(fields).slice(0, -1)}, "args": ${typed}}`;
}

function describeResult(result) {
  const outputs = Object.entries(result.outputs).map(
    ([name, values]) => `${name} = ${JSON.stringify(values).replaceAll(",", ", ")}\n`,
  );
  const time = (result.timing.duration_ns / 1000).toFixed(1);
  return `${result.printf}${outputs.join("")}\n${time} µs on the device; ${result.cached ? "cached" : "compiled"}`;
}

function showOutput(text, style) {
  element("output").textContent = text.length > LONGEST_OUTPUT ? `${text.slice(0, LONGEST_OUTPUT)}\n(cut short)` : text;
  element("output").className = style;
}

async function runOrStop() {
  if (job) return job.abort();
  job = new AbortController();
  element("run").textContent = "Stop";
  showOutput("Running…", "quiet");
  try {
    const response = await call(view.token, "POST", "v1/run", jobBody(), job.signal);
    showOutput(describeResult(await response.json()), "");
  } catch (error) {
    showOutput(job.signal.aborted ? "Stopped." : [error.message, error.log].filter(Boolean).join("\n\n"), "failed");
  }
  job = null;
  element("run").textContent = "Run";
}

function onSubmit(id, action) {
  element(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("sign-in", () => signIn(element("token").value.trim()));
onSubmit("playground", runOrStop);
element("sign-out").addEventListener("click", signOut);
if (sessionStorage.getItem("token")) signIn(sessionStorage.getItem("token"));
