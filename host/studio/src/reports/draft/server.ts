// Asks the server what a draft comes to, and saves it.
import { useEffect } from "react";
import { useStore } from "zustand";
import { api, body, isRefusal, newCommandId, type Project, Refusal, type Schemas, useProject } from "../../api";
import { differ, documentOf, draftOf } from "./draft";
import { merge } from "./merge";
import type { Desk, DeskStore, View } from "./store";

type Command = Schemas["ReportCommand"];
const PAUSE_MS = 200;

export function viewOf(project: Project, { draft, head }: Pick<Desk, "draft" | "head">, signal?: AbortSignal) {
  const asked = { revisionRef: head?.revisionRef, document: documentOf(draft) };
  return body(project.api.POST("/report-drafts", { body: asked, signal }));
}

/** What was current for an earlier draft may not be for this one. */
function unchecked(view: View): View {
  const doubted = { state: "stale", why: "the latest changes could not be checked" } as const;
  const all = Object.entries(view.standings).map(([pointer, it]) => [pointer, it.state === "current" ? doubted : it]);
  return { ...view, standings: Object.fromEntries(all) };
}

/** Keeps `view` up with the draft, at each pause in the typing. */
export function useLiveView(store: DeskStore) {
  const project = useProject();
  const draft = useStore(store, (desk) => desk.draft);
  const head = useStore(store, (desk) => desk.head);
  useEffect(() => {
    const abort = new AbortController();
    const ask = () =>
      viewOf(project, { draft, head }, abort.signal).then(
        (view) =>
          abort.signal.aborted ||
          store.setState({ view, viewError: undefined, ...(head && { readOnly: view.readOnly }) }),
        (viewError) =>
          abort.signal.aborted || store.setState(({ view }) => ({ viewError, view: view && unchecked(view) })),
      );
    const timer = setTimeout(ask, store.getState().view ? PAUSE_MS : 0);
    return () => {
      clearTimeout(timer);
      abort.abort();
    };
  }, [project, store, draft, head]);
}

/** Plans the edits, and then applies that plan. */
export async function change(project: Project, reportKey: string, revisionRef: string | undefined, edits: Command[]) {
  const change = {
    target: { scope: project.scope, reportKey, revisionRef },
    commands: [...edits, { kind: "SaveReportRevision" as const }],
    origin: "studio" as const,
  };
  const { planDigest } = await body(api.POST("/v1/report-changes/plan", { body: change }));
  const applied = api.POST("/v1/report-changes/apply", { body: { commandId: newCommandId(), planDigest, change } });
  return (await body(applied)).newRevisionRef;
}

export const readReport = (project: Project, reportKey: string, revisionRef?: string) =>
  project.api.GET("/reports/{reportKey}", { params: { path: { reportKey }, query: { revisionRef } } });

/** `sent` is the draft that was saved as `head`, if it was this tab that saved it. */
function follow(store: DeskStore, head: Schemas["ReportHead"], sent?: Desk["draft"]) {
  store.setState((desk) => {
    if (!sent && head.generation <= (desk.head?.generation ?? -1)) return desk;
    const base = draftOf(head.document);
    const { draft, conflicts } = merge(sent ?? desk.base, desk.draft, base, Boolean(sent));
    const isOpen = (old: (typeof conflicts)[number]) => !conflicts.some((it) => it.key === old.key);
    return { head, base, draft, conflicts: [...desk.conflicts.filter(isOpen), ...conflicts] };
  });
}

const turns = new WeakMap<DeskStore, Promise<unknown>>();

/** One at a time, so that this tab's own save is never taken for someone else's. */
function inTurn<T>(store: DeskStore, work: () => Promise<T>): Promise<T> {
  const turn = (turns.get(store) ?? Promise.resolve()).then(work, work);
  turns.set(store, turn);
  return turn;
}

const catchUp = async (project: Project, store: DeskStore) =>
  follow(store, await body(readReport(project, store.getState().draft.key)));

export const refresh = (project: Project, store: DeskStore) => inTurn(store, () => catchUp(project, store));

/** Saves the draft with any further edits, and gives the revision that then holds it. */
export function save(project: Project, store: DeskStore, further: Command[] = []): Promise<string> {
  return inTurn(store, async () => {
    const { draft, base, head, conflicts } = store.getState();
    if (conflicts.length > 0) throw new Error("Settle what was also changed elsewhere, and then save.");
    const view = differ(draft, base) ? await viewOf(project, { draft, head }) : undefined;
    if (view?.diagnostics.length) throw new Refusal(422, view.diagnostics);
    const edits = [...(view?.commands ?? []), ...further];
    if (head && !view && edits.length === 0) return head.revisionRef;
    try {
      const revisionRef = await change(project, draft.key, head?.revisionRef, edits);
      follow(store, await body(readReport(project, draft.key, revisionRef)), draft);
      return revisionRef;
    } catch (error) {
      if (!isRefusal(error, "PX_STALE_REVISION")) throw error;
      await catchUp(project, store);
      if (store.getState().head === head) throw error;
      throw new Error("The Report was changed elsewhere. It now shows those changes with yours: check it, and save.");
    }
  });
}
