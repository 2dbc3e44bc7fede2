// Asks the monitor for its channels every second, and keeps a tile for each. All text goes in as text.

const PERIOD_MS = 1000;
const TIMEOUT_MS = 5000;
const tiles = document.querySelector("main");
const overview = document.getElementById("overview");

function scoreText(score) {
  return score.toFixed(Math.abs(score) <= 1 ? 3 : 1);
}

function ageText(seconds) {
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function stateOf(channel) {
  if (channel.alarms.length > 0) return "Alarm";
  if (!channel.up) return "Down";
  return channel.score === null ? "Waiting" : "OK";
}

// Draws the scores, with a break wherever nothing was scored, and returns their range in words.
function plot(svg, history, span) {
  const { width, height } = svg.viewBox.baseVal;
  const scores = history.map(([, score]) => score).filter((score) => score !== null);
  const low = Math.min(...scores);
  const high = Math.max(...scores);
  // A steady score should look steady.
  const range = Math.max(high - low, 0.1 * Math.abs(high), 1e-3);
  const steps = history.map(([age, score], index) => {
    if (score === null) return "";
    const x = width * (1 - age / span);
    const y = height * (0.5 - (score - (low + high) / 2) / range);
    const isFirst = index === 0 || history[index - 1][1] === null;
    return `${isFirst ? "M" : "L"}${x.toFixed(1)} ${y.toFixed(1)}h0`;
  });
  svg.firstElementChild.setAttribute("d", steps.join(""));
  return scores.length > 0 ? `${scoreText(low)} to ${scoreText(high)}` : "";
}

function fill(list, lines) {
  const items = lines.map((textContent) => Object.assign(document.createElement("li"), { textContent }));
  list.replaceChildren(...items);
}

function show(tile, channel, span) {
  const { trouble } = channel;
  const texts = {
    name: channel.name,
    state: stateOf(channel),
    score: channel.score === null ? "–" : scoreText(channel.score),
    key: `${channel.key ?? ""}${channel.masked ? ", masked" : ""}`,
    span: `last ${ageText(span)}`,
    range: plot(tile.querySelector("svg"), channel.history, span),
    lock: channel.lock ?? (channel.inputs.length > 1 ? "–" : "no reference"),
    delay: channel.delay === null ? "–" : `${Math.round(1000 * channel.delay)} ms`,
    restarts: channel.restarts,
    trouble: trouble ? `${ageText(trouble.age)} ago: ${trouble.text}` : "",
  };
  for (const [name, text] of Object.entries(texts)) tile.querySelector(`.${name}`).textContent = text;
  tile.dataset.state = texts.state;
  fill(tile.querySelector(".alarms"), channel.alarms.map(({ name, cause, age }) => `${name} (${cause}) for ${ageText(age)}`));
  fill(tile.querySelector(".inputs"), channel.inputs.map(([name, source]) => `${name}: ${source}`));
}

function showAll({ channels, span }) {
  const template = document.querySelector("template").content.firstElementChild;
  // A monitor that was restarted may have other channels.
  if (tiles.children.length !== channels.length) tiles.replaceChildren(...channels.map(() => template.cloneNode(true)));
  channels.forEach((channel, index) => show(tiles.children[index], channel, span));
  const faulty = channels.filter((channel) => ["Alarm", "Down"].includes(stateOf(channel))).length;
  overview.textContent = `Channels: ${channels.length}. With a fault: ${faulty}.`;
}

async function update() {
  try {
    const response = await fetch("status.json", { signal: AbortSignal.timeout(TIMEOUT_MS) });
    showAll(await response.json());
    document.body.classList.remove("stale");
  } catch {
    overview.textContent = "The monitor does not answer. These tiles are out of date.";
    document.body.classList.add("stale");
  }
  setTimeout(update, PERIOD_MS);
}

update();
