// ebb-sdk/controller: for the author of a controller.
export { InvokeError } from "./host/invoke-error.js";
export { serve } from "./host/executable.js";
export { Stream } from "./host/stream.js";
export type * from "./types/controller.js";
