// The connection to Sideman: a socket for what is live, and calls for what is slow.

import { update } from "./state.js";

const RETRY = 500; // milliseconds
const PING_INTERVAL = 1000;
const PINGS_KEPT = 5;
const SILENCE = 900; // milliseconds without a line, after which the player is taken to be held up

const listeners = [];
let socket;
let pings = [];
let watchdog;

export const pageSeconds = () => performance.now() / 1000;

export function send(command) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(command));
}

// `listener` gets each line that has `key`, and the line's time on the page's clock.
export function listen(key, listener) {
  listeners.push({ key, listener });
}

// Gives the server's answer, as an object or bytes. A refusal is thrown, with whatever the server said about it.
export async function call(request, path = "call") {
  let response;
  try {
    response = await fetch(path, { method: "POST", body: JSON.stringify(request) });
  } catch {
    throw new Error("Sideman is not there");
  }
  if (!response.ok) throw new Error(`Sideman could not do that (${response.statusText})`);
  if (!response.headers.get("Content-Type").includes("json")) return response.arrayBuffer();
  const reply = await response.json();
  if (reply.error) throw Object.assign(new Error(reply.error), reply);
  return reply;
}

// Gives a function that runs each action that it is given once the one before has ended.
export function oneAtATime() {
  let latest = Promise.resolve();
  return (action) => {
    const result = latest.then(action);
    latest = result.catch(() => {});
    return result;
  };
}

export function connect() {
  open("connecting");
  setInterval(ping, PING_INTERVAL);
}

// `link` becomes "live", "held up" while the player says nothing, "connecting" or "gone".
function open(link) {
  update({ link });
  let hasOpened = false;
  socket = new WebSocket(`ws://${location.host}/socket`);
  socket.addEventListener("open", () => {
    hasOpened = true;
    ping();
  });
  socket.addEventListener("message", ({ data }) => receive(JSON.parse(data)));
  socket.addEventListener("close", () => {
    clearTimeout(watchdog);
    watchdog = undefined;
    if (hasOpened) open("connecting");
    else awaitServer();
  });
}

// It asks for a file. After many failed sockets, Firefox holds up every other tab's for as long as a minute.
function awaitServer() {
  update({ link: "gone" });
  setTimeout(() => fetch(".", { method: "HEAD" }).then(() => open("gone"), awaitServer), RETRY);
}

function ping() {
  send({ do: "ping", at: pageSeconds() });
}

// The quickest of the latest pings tells best how the player's clock stands to the page's.
function notePong({ pong, now }) {
  const trip = pageSeconds() - pong;
  pings = [...pings, { trip, offset: pong + trip / 2 - now }].slice(-PINGS_KEPT);
}

function toPageTime(time) {
  if (!pings.length) return pageSeconds();
  return time + pings.reduce((best, each) => (each.trip < best.trip ? each : best)).offset;
}

function noteLife() {
  if (watchdog === undefined) update({ link: "live" });
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    watchdog = undefined;
    update({ link: "held up" });
  }, SILENCE);
}

function receive(line) {
  if ("pong" in line) notePong(line);
  if ("time" in line || "controls" in line) noteLife();
  const time = "time" in line ? toPageTime(line.time) : pageSeconds();
  for (const { key, listener } of listeners) {
    if (key in line) listener(line, time);
  }
  if (line.state) update(line.state);
}
