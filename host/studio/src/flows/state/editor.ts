// One open Flow: its draft, its canvas, and what the screen shows around them.
import { createContext, type ReactElement, use } from "react";
import { createStore, useStore } from "zustand";
import { type Diagnostic, type Project, Refusal } from "../../api";
import { toastError } from "../../ui";
import { type Command, type FlowView, type Place, placeOf } from "../model/types";
import { type BoardState, createBoard } from "./board";
import { canArrange, createDraft, type DraftState, isReadOnly } from "./draft";

export type PanelTab = "details" | "run" | "problems" | "history";

interface ScreenState {
  tab: PanelTab;
  isPanelHidden?: boolean;
  dialog?: ReactElement;
  /** An edit that was turned down, to be explained where it was made. */
  rejection?: Place & { diagnostics: Diagnostic[]; isOnCanvas: boolean };
}

/** What an edit at `place` has made wrong there, or a cycle that it has closed. */
function objections(place: Place, after: FlowView, before: FlowView) {
  const known = new Set(before.diagnostics.map((fault) => fault.message));
  return after.diagnostics.filter((fault) => {
    const at = placeOf(after.document, fault.path);
    const isHere = at?.id === place.id && at.portKey === place.portKey && at.settingKey === place.settingKey;
    return !known.has(fault.message) && (isHere || fault.code === "PX_FLOW_CYCLE");
  });
}

export function createEditor(project: Project, opened: FlowView, tab: PanelTab) {
  const draft = createDraft(project, opened);
  const board = createBoard(opened);
  const screen = createStore<ScreenState>(() => ({ tab }));

  // Only once all is answered, or a card that has just been moved would jump back for a moment.
  draft.store.subscribe(({ view, waiting }) => waiting === 0 && board.show(view));

  /** Throws if the commands are refused, or make `place` wrong. */
  const editAt = (place: Place, commands: Command[]) =>
    draft.edit(commands, (after, before) => objections(place, after, before));

  return {
    draft,
    board,
    screen,
    editAt,
    open: (dialog: ReactElement) => screen.setState({ dialog }),
    close: () => screen.setState({ dialog: undefined }),
    show: (tab: PanelTab) => screen.setState({ tab, isPanelHidden: false }),

    /** Edits, and shows a refusal itself: at `place` if there is one. Says whether the edit was made. */
    async attempt(wanted: Command[], place?: Place, isOnCanvas = false): Promise<boolean> {
      const state = draft.store.getState();
      const commands = wanted.filter(({ kind }) =>
        kind === "SetPresentation" ? canArrange(state) : !isReadOnly(state),
      );
      if (commands.length < wanted.length) board.show(state.view);
      if (commands.length === 0) return false;
      screen.setState({ rejection: undefined });
      try {
        await (place ? editAt(place, commands) : draft.edit(commands));
        return true;
      } catch (error) {
        if (draft.store.getState().isStale) return false;
        if (place && error instanceof Refusal && error.diagnostics.length > 0)
          screen.setState({ rejection: { ...place, diagnostics: error.diagnostics, isOnCanvas } });
        else toastError(error);
        return false;
      }
    },
  };
}

export type Editor = ReturnType<typeof createEditor>;

export const EditorContext = createContext<Editor | null>(null);
export const useEditor = () => use(EditorContext) as Editor;
export const useDraft = <T>(pick: (state: DraftState) => T) => useStore(useEditor().draft.store, pick);
export const useBoard = <T>(pick: (state: BoardState) => T) => useStore(useEditor().board.store, pick);
export const useScreen = <T>(pick: (state: ScreenState) => T) => useStore(useEditor().screen, pick);
export const useDocument = () => useDraft((state) => state.view.document);
export const useReadOnly = () => useDraft(isReadOnly);
export const useCanArrange = () => useDraft(canArrange);
