// What the page knows of the player. Each part of the page watches the entries that it shows.

export const state = {};
const watchers = [];

// `show` is called once all of `names` are known, and whenever one changes, with the state as it was before.
export function watch(names, show) {
  watchers.push({ names, show });
}

export function update(news) {
  const before = { ...state };
  Object.assign(state, news);
  for (const { names, show } of watchers) {
    if (names.some((name) => name in news) && names.every((name) => name in state)) show(before);
  }
}

export const isRunning = () => state.status.clock !== "stopped";

// The scale that Sideman keeps to, by the player's wish or the chart's. It is "" if there is none.
export const keptScale = () => (state.values.key === "auto" ? state.tune.scale : `${state.values.key} ${state.values.mode}`);
