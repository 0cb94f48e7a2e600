// The typed client of the HTTP API. Every refusal is thrown as a `Refusal`.
import createClient from "openapi-fetch";
import type { components, paths } from "./schema";
import { authorization, forgetToken } from "./session";

export type Schemas = components["schemas"];
export type Diagnostic = Schemas["Diagnostic"];

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly diagnostics: Diagnostic[],
  ) {
    super(diagnostics[0]?.message ?? `The server answered with status ${status}`);
  }
}

export function isRefusal(error: unknown, code: string): error is Refusal {
  return error instanceof Refusal && error.diagnostics.some((diagnostic) => diagnostic.code === code);
}

/** `fetch`, signed in. Use it directly for bytes and event streams. */
export async function send(input: Request | string, init?: RequestInit): Promise<Response> {
  const request = new Request(input, init);
  for (const [name, value] of Object.entries(authorization())) request.headers.set(name, value);
  const response = await fetch(request).catch((error) => {
    throw request.signal.aborted ? error : new Error("The server cannot be reached. Check that pxlab is running.");
  });
  if (response.ok) return response;
  if (response.status === 401) forgetToken();
  const body = await response.json().catch(() => null);
  throw new Refusal(response.status, body?.diagnostics ?? []);
}

export const api = createClient<paths>({ fetch: send });

/** The body of an answer: `await body(api.GET("/v1/me"))`. */
export async function body<T>(answer: Promise<{ data?: T }>): Promise<T> {
  return (await answer).data as T;
}

/** `crypto.randomUUID` is missing on a page served over plain HTTP from another machine. */
export function newCommandId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0")).join("");
}
