"use strict";

/**
 * Freezes a record that Ebb sent, with all its parts.
 * @template Record
 * @param {Record} record
 * @returns {Record}
 */
function frozen(record) {
  if (typeof record === "object" && record !== null) Object.values(Object.freeze(record)).forEach(frozen);
  return record;
}

module.exports = { frozen };
