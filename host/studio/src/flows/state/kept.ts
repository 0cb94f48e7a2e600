// Unsaved changes, kept for this tab, so that a reload or a visit to another screen loses none.
import { ownName, type Project } from "../../api";
import type { Command } from "../model/types";

interface Kept {
  revisionRef: string;
  /** Each is what one gesture did. */
  edits: Command[][];
}

const name = (project: Project, flowKey: string) => ownName(`draft.${project.id}/${flowKey}`);

export function readKept(project: Project, flowKey: string): Kept | null {
  return JSON.parse(sessionStorage.getItem(name(project, flowKey)) ?? "null");
}

export function keep(project: Project, flowKey: string, kept: Kept) {
  sessionStorage.removeItem(name(project, flowKey));
  try {
    if (kept.edits.length > 0) sessionStorage.setItem(name(project, flowKey), JSON.stringify(kept));
  } catch {
    // Too large for the storage. The changes are still on the screen, and closing the tab still asks first.
  }
}
