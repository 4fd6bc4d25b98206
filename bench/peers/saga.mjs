/**
 * Three steps that do nothing. If `fail` is set, three more undo them, last first.
 * @param {(name: string, work: () => Promise<object>) => Promise<object>} step runs `work` durably
 * @param {boolean} fail
 * @returns {Promise<string>}
 */
export async function saga(step, fail) {
  const nothing = async () => ({ done: true });
  const names = ["reserve", "charge", "ship"];
  for (const name of names) await step(name, nothing);
  if (!fail) return "commit";
  for (const name of names.reverse()) await step(`undo ${name}`, nothing);
  return "rollback";
}
