// Makes keys, tokens and signatures with other people's libraries. Each line that it reads is a JSON call,
// `[name, ...arguments]`, and it answers each with a line.
import { createInterface } from "node:readline";

import { sign as signAsGitHub } from "@octokit/webhooks-methods";
import * as jose from "jose";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";

const calls = {
  /** @param {string} algorithm */
  async keyPair(algorithm) {
    const { publicKey, privateKey } = await jose.generateKeyPair(algorithm, { extractable: true });
    return {
      pem: await jose.exportSPKI(publicKey),
      public: await jose.exportJWK(publicKey),
      private: await jose.exportJWK(privateKey),
    };
  },

  /**
   * @param {jose.JWTHeaderParameters} header
   * @param {jose.JWTPayload} claims
   * @param {string | jose.JWK} key a secret, or a private key
   */
  async token(header, claims, key) {
    const encoder = new TextEncoder();
    const crit = Object.fromEntries((header.crit ?? []).map((name) => [name, true]));
    return new jose.CompactSign(encoder.encode(JSON.stringify(claims)))
      .setProtectedHeader(header)
      .sign(typeof key === "string" ? encoder.encode(key) : await jose.importJWK(key, header.alg), { crit });
  },

  /** @param {jose.JWTPayload} claims */
  unsignedToken: (claims) => new jose.UnsecuredJWT(claims).encode(),

  /** @type {(secret: string, body: string, seconds: number, id: string) => object} */
  standard: (secret, body, seconds, id) => ({
    "webhook-id": id,
    "webhook-timestamp": String(seconds),
    "webhook-signature": new Webhook(secret).sign(id, new Date(seconds * 1000), body),
  }),

  /** @type {(secret: string, body: string, seconds: number) => object} */
  stripe: (secret, payload, timestamp) => ({
    "stripe-signature": Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
  }),

  /** @type {(secret: string, body: string, seconds: number, id: string) => Promise<object>} */
  github: async (secret, body, seconds, id) => ({
    "x-github-delivery": id,
    "x-hub-signature-256": await signAsGitHub(secret, body),
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...given] = JSON.parse(line);
  console.log(JSON.stringify(await calls[name](...given)));
}
