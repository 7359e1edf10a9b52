// The lead, the SoundFont and the mix. Each change is saved at once.

import { byId, plainOptions, setText } from "../dom.js";
import { list, slider } from "../fields.js";
import { call, oneAtATime } from "../link.js";
import { reporting } from "../notices.js";
import { state, update, watch } from "../state.js";
import { PARTS } from "./audio.js";
import "./speaker.js";

const FADER = { min: 0, max: 2, step: 0.05, describe: (level) => `${Math.round(level * 100)}%` };

const inTurn = oneAtATime();
let unsentLevels = {}; // by part

const save = (changes) => call({ do: "choose sounds", changes });

async function load() {
  const { choices, leads, soundfonts, folder } = await call({ do: "sounds" });
  const own = new Set([...soundfonts, choices.soundfont].filter(Boolean));
  lead.show([["", "The style's own"], ...plainOptions(leads)], choices.lead);
  soundfont.show([["", "Built in"], ...plainOptions([...own])], choices.soundfont);
  setText("soundfont-help", `To use your own SoundFont, put its .sf2 file in ${folder}`);
  update({ savedSounds: choices, levels: { ...choices.levels, ...unsentLevels } });
}

async function sendLevels() {
  const levels = unsentLevels;
  unsentLevels = {};
  if (Object.keys(levels).length) await save({ levels });
}

const refresh = reporting(() => inTurn(load));
const choose = reporting((changes) => inTurn(() => save(changes)).finally(refresh));
const saveLevels = reporting(() => inTurn(sendLevels));

function fader([part, label]) {
  const { element, show } = slider({ id: `level-${part}`, label, ...FADER }, (level) => {
    unsentLevels[part] = level;
    update({ levels: { ...state.levels, [part]: level } });
    saveLevels();
  });
  watch(["levels"], () => show(state.levels[part] ?? 1));
  return element;
}

const lead = list({ id: "lead", label: "Lead" }, (name) => choose({ lead: name }));
const soundfont = list({ id: "soundfont", label: "SoundFont" }, (name) => choose({ soundfont: name }));
byId("sound-choices").append(lead.element, ...Object.entries(PARTS).map(fader), soundfont.element);
watch(["link", "view"], () => {
  if (state.link === "live" && (state.view === "controls" || !state.savedSounds)) refresh();
});
