"use strict";
const { controllerService } = require("./controllers.js");
const { startServer } = require("./server.js");

/** @import { ControllerExport } from "../types/controller.js" */

/**
 * Makes this program a host of the controllers in `exported`, for a kind that names it as an executable.
 * The process exits when Ebb is done with it.
 * @param {Readonly<Record<string, ControllerExport>>} exported
 * @returns {void}
 */
function serve(exported) {
  startServer(async () => controllerService(exported));
}

module.exports = { serve };
