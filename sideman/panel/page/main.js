// Each part of the page sets itself up when it is imported.

import "./controls.js";
import "./hooks.js";
import "./learn.js";
import "./ports.js";
import "./sound/choices.js";
import "./stage/awake.js";
import "./stage/grid.js";
import "./stage/keys.js";
import "./stage/now.js";
import "./stage/roll.js";
import "./stage/turn.js";
import "./takes.js";
import "./touch.js";
import "./transport.js";
import "./tunes/files.js";
import "./tunes/library.js";
import { connect } from "./link.js";
import { showView } from "./views.js";

showView();
connect();
