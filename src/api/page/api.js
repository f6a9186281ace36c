// Requests to the server. Paths are relative, so that the page works behind a proxy's prefix.

/** @import { Range } from "./types.js" */

const TOKEN_KEY = "chainkeep-token";

/** Longer than the server's own limits, whose refusal says more. */
const TIMEOUT_MS = 25_000;

export class ApiError extends Error {
  /** @param {{ code: string, message: string, indexed?: Range[] }} refusal */
  constructor({ code, message, indexed = [] }) {
    super(message);
    this.code = code;
    this.indexed = indexed;
  }
}

/** @type {(error: unknown, ...codes: string[]) => boolean} */
export const hasCode = (error, ...codes) => error instanceof ApiError && codes.includes(error.code);

/**
 * It is about the server, and not about what was asked.
 * @type {(error: unknown) => boolean}
 */
export const isFatal = (error) => hasCode(error, "unreachable", "unauthorized");

/** @type {(error: unknown) => string} */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

export const storedToken = () => sessionStorage.getItem(TOKEN_KEY);

/** @type {(token: string) => void} */
export const storeToken = (token) => sessionStorage.setItem(TOKEN_KEY, token);

/**
 * @template Reply
 * @param {string} path After `v1/`.
 * @param {Record<string, string | number | null | undefined>} parameters
 * @returns {Promise<Reply>}
 */
export async function get(path, parameters = {}) {
  const url = new URL(`v1/${path}`, document.baseURI);
  for (const [name, value] of Object.entries(parameters)) {
    if (value !== null && value !== undefined) url.searchParams.set(name, String(value));
  }
  const token = storedToken();
  const response = await fetch(url, {
    headers: token ? { authorization: `Bearer ${token}` } : {},
    cache: "no-store",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const body = await response?.json().catch(() => undefined);
  if (response?.ok && body) return body;
  if (body?.error?.code) throw new ApiError(body.error);
  // What is not the API's JSON comes from a proxy before it.
  const detail = response ? ` (HTTP ${response.status})` : "";
  throw new ApiError({ code: "unreachable", message: `the server cannot be reached${detail}` });
}
