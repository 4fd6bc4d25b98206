const Stripe = require("stripe");

/** @param {{ port: number, key: string }} account */
exports.connect = ({ port, key }) =>
  new Stripe(key, {
    // Only the stand-in. Without these three, the client goes to Stripe itself.
    host: "127.0.0.1",
    protocol: "http",
    port,
    maxNetworkRetries: 0, // Ebb repeats what is in doubt, and records that it did
    telemetry: false,
  });
