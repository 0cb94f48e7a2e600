// What a person can do to the selection, whether by a button, a menu or a key.
import { useLocation, useNavigate } from "react-router";
import { useProject } from "../api";
import { KeyDialog, NewDialog } from "../documents";
import { Picker, toast } from "../ui";
import { lookOf } from "./canvas/look";
import { useSight } from "./canvas/viewport";
import { Palette } from "./dialogs/Palette";
import { type Card, isStep } from "./model/cards";
import * as commands from "./model/commands";
import { type Command, groupId, own, type Position, stepId, viewerId } from "./model/types";
import { selectedCards, selectedGroups } from "./state/board";
import { isReadOnly } from "./state/draft";
import { useEditor } from "./state/editor";

export function useActions() {
  const { draft, board, open, close, attempt, show } = useEditor();
  const { reveal, fit } = useSight();
  const project = useProject();
  const navigate = useNavigate();
  const location = useLocation();
  const now = board.store.getState;
  const flowKey = () => draft.store.getState().base.document.flowKey;

  /** Another screen, which has a way back to this one. */
  function visit(path: string, query: Record<string, string>) {
    const { label, flowKey } = draft.store.getState().view.document;
    const trail = [
      ...(location.state?.trail ?? []),
      { label: label || flowKey, to: location.pathname + location.search, state: location.state },
    ];
    navigate(`${path}?${new URLSearchParams(query)}`, { state: { trail } });
  }

  return {
    visit,
    add: (at?: Position) => isReadOnly(draft.store.getState()) || open(<Palette at={at} visit={visit} />),

    find() {
      const choices = [...now().graph.cards.values()].map((card) => {
        const { icon, caption } = lookOf(card);
        return {
          key: card.id,
          group: "On the canvas",
          label: card.key,
          description: caption,
          icon,
          choose: () => reveal(card.id),
        };
      });
      open(<Picker title="Find a Node" choices={choices} onClose={close} />);
    },

    goToDetails() {
      show("details");
      requestAnimationFrame(() =>
        document.querySelector<HTMLElement>(".side-panel [role=tabpanel][data-state=active]")?.focus(),
      );
    },

    tidy: async () => (await attempt(board.tidy())) && fit(),

    remove() {
      const links = now().edges.flatMap(
        (edge) =>
          (edge.selected &&
            now().graph.links.find((link) => link.target === edge.target && link.targetPort === edge.targetHandle)) ||
          [],
      );
      const ungroup = selectedGroups(now()).map(({ groupKey }): Command => ({ kind: "RemoveGroup", groupKey }));
      return attempt([...ungroup, ...commands.remove(now().graph, selectedCards(now()), links)]);
    },

    rename() {
      const [card, other] = selectedCards(now());
      if (!card || other || card.kind === "inputs" || card.kind === "results") return;
      const { kind, key } = card;
      const submit = async (newKey: string) => {
        if (newKey === key) return;
        // An automatic position is known by the old key, so it is written down first.
        const node = now().nodes.find((each) => each.id === card.id);
        const isPlaced = own(draft.store.getState().view.document.presentation.nodes, key);
        const pin = node && isStep(card) && !isPlaced ? [commands.move(card, node.position)] : [];
        await draft.edit([...pin, ...commands.rename(kind, key, newKey)]);
        board.select([card.viewer ? viewerId(newKey) : stepId(newKey)]);
      };
      open(<KeyDialog title={`Rename ${key}`} action="Rename" suggested={key} onSubmit={submit} onClose={close} />);
    },

    group() {
      const nodes = selectedCards(now()).filter((card) => card.node);
      if (nodes.length === 0) return toast("Select the Nodes to group first.", "neutral");
      const create = async (groupKey: string, label: string) => {
        const group = { groupKey, label, members: nodes.map((node) => node.key) };
        await draft.edit([...commands.leaveGroups(now().graph, nodes), { kind: "AddGroup", group }]);
        board.select([groupId(groupKey)]);
      };
      open(<NewDialog noun="Group" onCreate={create} onClose={close} />);
    },

    /** Goes to what a card stands for: a Subflow's canvas, or a Function's source. */
    open({ subflow, node, offer }: Card) {
      if (subflow) {
        const { scope, flowKey, revisionRef } = subflow.target;
        if (scope.kind === "project") visit(project.href("flows", flowKey), { revision: revisionRef });
        else visit(project.href("flows", flowKey), { package: `${scope.packageKey}@${scope.packageVersion}` });
      } else if (node?.target.kind === "projectFunction" && offer?.constant === undefined) {
        visit(project.href("functions", node.target.functionKey), { version: node.target.versionRef });
      }
    },

    branch({ node }: Card) {
      if (node?.target.kind !== "projectFunction") return;
      if (draft.store.getState().edits.length > 0)
        return toast("Save the Flow first, then branch its Node.", "neutral");
      const { functionKey, versionRef } = node.target;
      const submit = (branch: string) =>
        visit(project.href("functions", functionKey), {
          version: versionRef,
          branch,
          flow: flowKey(),
          node: node.nodeKey,
        });
      const description = `A new Function begins as a copy of ${functionKey}, and only this Node moves to it.`;
      open(
        <KeyDialog
          title={`Branch for ${node.nodeKey}`}
          description={description}
          action="Edit the branch"
          suggested={`${functionKey}_${node.nodeKey}`}
          onSubmit={submit}
          onClose={close}
        />,
      );
    },
  };
}
