// The unsaved changes to one Flow. The server applies them to the saved revision, and says what results.
import { createStore } from "zustand";
import { body, type Diagnostic, isRefusal, type Project, Refusal } from "../../api";
import type { Command, FlowView } from "../model/types";
import { keep, readKept } from "./kept";
import * as server from "./server";

/** One state that undo can return to. */
interface Entry {
  edits: Command[][];
  view: FlowView;
}

export interface DraftState extends Entry {
  /** The saved revision that `edits` start from. */
  base: FlowView;
  past: Entry[];
  future: Entry[];
  /** Requests that have not been answered. */
  waiting: number;
  /** The head has moved from under `edits`. */
  isStale: boolean;
  /** `edits` were made on another revision, so a person should see their effect before it is saved. */
  wasRebased: boolean;
}

const MOST_UNDONE = 100;

export function createDraft(project: Project, opened: FlowView) {
  const { flowKey } = opened.document;
  const fresh = (base: FlowView) => ({
    base,
    view: base,
    edits: [],
    past: [],
    future: [],
    isStale: false,
    wasRebased: false,
  });
  const store = createStore<DraftState>(() => ({ ...fresh(opened), waiting: 0 }));
  const { getState: get, setState: set } = store;
  const readHead = () => body(server.readView(project, flowKey));
  const candidate = (base: FlowView, edits: Command[][]) =>
    server.validate(server.changeOf(project, base, edits.flat()));

  // One at a time, so that each edit builds on the answer to the one before.
  let last: Promise<unknown> = Promise.resolve();
  function inTurn<T>(work: () => T | Promise<T>): Promise<T> {
    set({ waiting: get().waiting + 1 });
    const done = last
      .then(work)
      .catch((error) => {
        if (isRefusal(error, "PX_STALE_REVISION")) set({ isStale: true });
        throw error;
      })
      .finally(() => set({ waiting: get().waiting - 1 }));
    last = done.catch(() => {});
    return done;
  }

  function travel(from: "past" | "future", to: "past" | "future") {
    const { edits, view, [from]: source, [to]: sink } = get();
    if (source.length > 0) set({ ...source.at(-1), [from]: source.slice(0, -1), [to]: [...sink, { edits, view }] });
  }

  const kept = opened.isHead ? readKept(project, flowKey) : null;
  if (kept) {
    set({ edits: kept.edits, isStale: kept.revisionRef !== opened.revisionRef });
    const resume = async () => set({ view: await candidate(opened, kept.edits), past: [{ edits: [], view: opened }] });
    if (!get().isStale) inTurn(resume).catch(() => set({ isStale: true }));
  }
  store.subscribe(({ base, edits }, before) => {
    if (edits !== before.edits && opened.isHead) keep(project, flowKey, { revisionRef: base.revisionRef, edits });
  });

  return {
    store,

    /** Throws, and changes nothing, if the server refuses the commands or `objections` finds any. */
    edit: (commands: Command[], objections?: (after: FlowView, before: FlowView) => Diagnostic[]) =>
      inTurn(async () => {
        if (commands.length === 0) return;
        const { base, edits, view, past } = get();
        const next = [...edits, commands];
        const after = await candidate(base, next);
        const faults = objections?.(after, view) ?? [];
        if (faults.length > 0) throw new Refusal(422, faults);
        set({ edits: next, view: after, past: [...past.slice(-MOST_UNDONE), { edits, view }], future: [] });
      }),

    settled: () => last,
    undo: () => inTurn(() => travel("past", "future")),
    redo: () => inTurn(() => travel("future", "past")),
    discard: () => inTurn(async () => set(fresh(await readHead()))),

    /** Gives nothing if there is nothing to save. */
    plan: (finishing: () => Command[]) =>
      inTurn(() => {
        const { base, edits } = get();
        return edits.length > 0
          ? server.plan(server.changeOf(project, base, [...edits.flat(), ...finishing()]))
          : undefined;
      }),

    apply: (planned: server.Planned) =>
      inTurn(async () => {
        await server.apply(project, planned);
        const [base, before] = [await readHead(), get()];
        // Undo now means putting an earlier document back, which works only if all that it pins was saved.
        const pins = (view: FlowView) => view.document.nodes.map((node) => JSON.stringify(node.target));
        const saved = new Set(
          [base, before.base, ...before.past.filter(wasSaved).map((entry) => entry.view)].flatMap(pins),
        );
        const past = before.past
          .filter(({ view }) => view.diagnostics.length === 0 && pins(view).every((pin) => saved.has(pin)))
          .map(({ view }): Entry => ({ view, edits: [[{ kind: "ReplaceFlow", document: view.document }]] }));
        set({ ...fresh(base), past });
      }),

    /** Looks whether someone else has saved. Says so if their revision has simply taken this one's place. */
    follow: () =>
      inTurn(async () => {
        const head = await readHead();
        if (head.generation === get().base.generation) return false;
        set(get().edits.length > 0 ? { isStale: true } : fresh(head));
        return !get().isStale;
      }),

    /** Makes the same edits to the new head, and counts those that no longer apply. */
    rebase: () =>
      inTurn(async () => {
        const head = await readHead();
        const [past, wanted] = [[] as Entry[], get().edits];
        let now: Entry = { edits: [], view: head };
        for (const commands of wanted) {
          const edits = [...now.edits, commands];
          try {
            const view = await candidate(head, edits);
            past.push(now);
            now = { edits, view };
          } catch (error) {
            if (!(error instanceof Refusal && error.diagnostics[0]?.path.startsWith("/commands/"))) throw error;
          }
        }
        set({ ...fresh(head), ...now, past, wasRebased: true });
        return wanted.length - now.edits.length;
      }),
  };
}

const wasSaved = ({ edits }: Entry) => edits.length === 1 && edits[0]?.[0]?.kind === "ReplaceFlow";

export type Draft = ReturnType<typeof createDraft>;

export const isReadOnly = ({ base, isStale }: DraftState) => base.readOnly || !base.isHead || isStale;

export const lacksSource = ({ base }: DraftState) => base.document.authoring.mode === "sdkLinked" && !base.sourceFile;

/** Positions are not in a Flow's Python source, so they can be changed without it. */
export const canArrange = (state: DraftState) =>
  state.base.isHead && !state.isStale && (!state.base.readOnly || lacksSource(state));
