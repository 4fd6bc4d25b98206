import sdk = require("ebb-sdk");

export const double: sdk.EffectDefinition<number, number> = sdk.effect("double", (number: number) => 2 * number);
export const failure = new sdk.RollbackError("partly undone");
