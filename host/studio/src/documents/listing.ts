// The Flows, Reports or Functions of the Project, and the keys that new ones get.
import { allPages, type Schemas, useProjectQuery } from "../api";

export type Listing = Schemas["Listing"];

export function useListing(kind: Listing["kind"]) {
  return useProjectQuery(["search", kind], ({ api }) =>
    allPages<Listing>((last, limit) => api.GET("/search", { params: { query: { kind, after: last?.key, limit } } })),
  );
}

/** A suggestion, which the person may change and the server checks. */
export function keyFrom(label: string): string {
  return (
    label
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? []
  )
    .join("_")
    .replace(/^[\d_]+/, "");
}

/** `wanted`, or the first of `wanted_2`, `wanted_3`… that is free. */
export function freeKey(wanted: string, taken: readonly string[]): string {
  let key = wanted;
  for (let n = 2; taken.includes(key); n++) key = `${wanted}_${n}`;
  return key;
}

export const KEY_HINT = "Lower-case words joined by underscores. Scripts and links use it.";
