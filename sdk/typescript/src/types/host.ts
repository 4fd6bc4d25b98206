// The messages of docs/host-protocol.md, and what the host's parts know of each other.
import type { Call } from "../host/call.js";
import type { ResourceHandle, ZoneEntry } from "./controller.js";

/** The parameters of all that Ebb sends. Each method has only those that the page gives it. */
export interface Params {
  change?: boolean;
  bound?: boolean;
  protocol: number;
  file?: string | null;
  resource: number;
  export?: string | null;
  self: ResourceHandle;
  directory: string;
  config: unknown;
  inputs: unknown;
  chain: number;
  inverse: number;
  body: number;
  entry?: ZoneEntry | null;
  stream: number;
  id: number;
  reason?: string | null;
}

export interface Place {
  file?: string;
  line: number;
  column?: number;
}

export interface ErrorDescription {
  message: string;
  code?: string | null;
  data?: unknown;
  unknown?: boolean | null;
  thrown?: number | null;
  cause?: ErrorDescription | null;
  at?: Place;
}

export interface Reply {
  id: number;
  method?: undefined;
  result?: unknown;
  error?: { message: string; data?: Omit<ErrorDescription, "message"> };
}

export type Incoming = Reply | { id?: number; method: string; params?: Params };

/** Gives a call's answer as the protocol's JSON, or a promise of it. */
export type Handler = (params: Params, call: Call) => unknown;
export type AsyncHandler = (params: Params, call: Call) => Promise<unknown>;

/** What a host runs: scripts, or the controllers of a file. */
export interface Service {
  readonly calls: Readonly<Record<string, Handler>>;
  /** Forgets the resource, chain or body that a `release` names. */
  release(params: Params): void;
}
