// Finds the file of an attachment, or the one that an artifact slot shows.
import type { Schemas } from "../../api";
import { parsePointer } from "../draft/items";
import type { Desk } from "../draft/store";

export type ReportFile = Omit<Schemas["Attachment"], "label">;

export function fileOf({ draft, head }: Pick<Desk, "draft" | "head">, pointer: string): ReportFile | undefined {
  const { kind, key } = parsePointer(pointer);
  if (kind === "attachment") return draft.items[pointer] as ReportFile | undefined;
  if (kind === "artifactSlot") return head?.document.artifactSlots[key]?.results?.[0]?.value as ReportFile | undefined;
}
