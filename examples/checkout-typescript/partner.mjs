// The client of the warehouse, the payment gateway and the carrier. It knows nothing of Ebb.
const url = process.env.PARTNER ?? "http://127.0.0.1:8081";

export class PartnerError extends Error {
  /** @param {number} status @param {string} message */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * Whether the partner turned the request down, so that it changed nothing.
 * @param {unknown} error
 * @returns {error is PartnerError}
 */
export function isRefusal(error) {
  return error instanceof PartnerError && [402, 422].includes(error.status);
}

/**
 * @param {string} method
 * @param {string} path
 * @param {string} idempotencyKey
 * @param {object} [body]
 * @returns {Promise<{id: string}>}
 */
export async function call(method, path, idempotencyKey, body) {
  const response = await fetch(url + path, {
    method,
    headers: { "content-type": "application/json", "idempotency-key": idempotencyKey },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(2000),
  });
  const text = await response.text();
  if (!response.ok) throw new PartnerError(response.status, text);
  return JSON.parse(text);
}
