export { effect } from "./effect.js";
export { CruxEffectError, CruxEffectError as EffectError } from "./errors.js";
export { EFFECT_ERROR_CODES, EffectOutcomeUnknownError, RollbackError, type EffectErrorCode } from "./errors.js";
export { close, configure, drain, startWorker } from "./lifecycle.js";
export { dismiss, getReceipt, listScopes, reconcileEffect, recover, rollback, showScope } from "./operations.js";
export { rollbackOnError, scope } from "./scopes.js";
export type * from "./types/definitions.js";
export type * from "./types/options.js";
export type * from "./types/records.js";
