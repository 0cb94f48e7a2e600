// All that a person writes in a Report, in the form that the Workbench edits, and back as a document.
import type { Schemas } from "../../api";
import { equal } from "./equal";
import { type Definition, itemKinds, parsePointer, pointerOf, shownBy } from "./items";

export type ReportDocument = Schemas["ReportDocument"];
export type Block = Schemas["Block"];
export type Connection = Schemas["FlowConnection"];

export interface Draft {
  key: string;
  about: { title: string; description?: string } & Schemas["ReportSettings"];
  order: string[];
  blocks: Record<string, Block>;
  /** It keeps those that no block shows any more, so that Undo can bring them back. */
  items: Record<string, Definition>;
  connections: Record<string, Connection>;
}

export const blankDraft = (key: string, title: string): Draft => ({
  key,
  about: { title },
  order: [],
  blocks: {},
  items: {},
  connections: {},
});

/** It prints as nothing, and only holds the caret's place. */
export const isBlank = (block: Block) => block.type === "paragraph" && !block.content?.length;

export function draftOf(document: ReportDocument): Draft {
  const { name, title, description, settings } = document.metadata;
  const blocks = document.bodyDocument.doc.content
    .map((block, index) => [document.blockAnchors[index] ?? "", block] as const)
    .filter(([, block]) => !isBlank(block));
  const items = Object.values(itemKinds).flatMap(({ member }) =>
    Object.entries(document[member]).map(([key, it]) => [`/${member}/${key}`, { ...it, results: undefined }]),
  );
  return {
    key: name,
    about: { title, description, ...settings },
    order: blocks.map(([key]) => key),
    blocks: Object.fromEntries(blocks),
    items: Object.fromEntries(items),
    // The server counts the generations.
    connections: Object.fromEntries(
      document.flowConnections.map((it) => [it.connectionKey, { ...it, mappingGeneration: 1 }]),
    ),
  };
}

export const blocksOf = (draft: Draft) => draft.order.flatMap((key) => draft.blocks[key] ?? []);
export const shownIn = (draft: Draft) => new Set(blocksOf(draft).flatMap(shownBy));

/** A result's mapping goes with its place. An input's stays to be refused, or a default could take over unseen. */
export function connectionsOf(draft: Draft, shown = shownIn(draft)): Connection[] {
  return Object.values(draft.connections).map((connection) => ({
    ...connection,
    resultMappings: connection.resultMappings.filter(({ target }) => shown.has(pointerOf(target.kind, target))),
  }));
}

export function documentOf(draft: Draft): ReportDocument {
  const { title, description, ...settings } = draft.about;
  const shown = shownIn(draft);
  const document: ReportDocument = {
    schemaVersion: 1,
    flowConnectionsSchemaVersion: 1,
    metadata: { name: draft.key, title, description, settings },
    bodyDocument: { schemaVersion: "1.0.0", doc: { type: "doc", content: blocksOf(draft) } },
    blockAnchors: draft.order,
    values: {},
    tables: {},
    attachments: {},
    inputProjections: {},
    resultSlots: {},
    resultTables: {},
    artifactSlots: {},
    flowConnections: connectionsOf(draft, shown),
  };
  for (const pointer of shown) {
    const { member, key } = parsePointer(pointer);
    Object.assign(document[member], { [key]: draft.items[pointer] });
  }
  return document;
}

const verdicts = new WeakMap<Draft, { base: Draft; differs: boolean }>();

/** Several parts of the screen ask at each key, so the answer is kept. */
export function differ(draft: Draft, base: Draft): boolean {
  const known = verdicts.get(draft);
  const differs = known?.base === base ? known.differs : !equal(documentOf(draft), documentOf(base));
  verdicts.set(draft, { base, differs });
  return differs;
}
