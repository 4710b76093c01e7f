// The script's door: how a web page, the app and a notebook each put the view on show.

import { mountInApp } from "./app.js";
import { mountInNotebook } from "./notebook.js";
import { View } from "./view.js";

/** @import { Host, Scene } from "./types.js" */

/** @param {HTMLElement} parent @param {Scene} scene @param {Host} host */
export const mount = (parent, scene, host = {}) => new View(parent, scene, host);

export const app = mountInApp;
export const notebook = mountInNotebook;
