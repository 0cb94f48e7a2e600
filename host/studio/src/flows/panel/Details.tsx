// The details of whatever is selected.
import { Group, Plus, SquareFunction, Trash2, Ungroup, X } from "lucide-react";
import { useShallow } from "zustand/shallow";
import type { Schemas } from "../../api";
import { Button, count, Diagnostics, IconButton, Picker, Section } from "../../ui";
import { useActions } from "../actions";
import { ResultChoices } from "../dialogs/ViewerDialog";
import type { Card } from "../model/cards";
import { leaveGroups, setMembers } from "../model/commands";
import type { Viewer } from "../model/types";
import { selectedCards, selectedGroups } from "../state/board";
import { useBoard, useEditor, useReadOnly } from "../state/editor";
import { CardHeading } from "./CardHeading";
import { FlowDetails, FlowInputs, FlowResults } from "./FlowDetails";
import { StepDetails } from "./StepDetails";
import { TextField } from "./TextField";

function GroupDetails({ group: { groupKey, label, members } }: { group: Schemas["Group"] }) {
  const { attempt, open, close } = useEditor();
  const actions = useActions();
  const graph = useBoard((state) => state.graph);
  const readOnly = useReadOnly();
  const pick = () => {
    const choices = [...graph.cards.values()]
      .filter((card) => card.node && !members.includes(card.key))
      .map((card) => ({
        key: card.key,
        label: card.key,
        group: "Nodes",
        icon: SquareFunction,
        choose: () => attempt([...leaveGroups(graph, [card]), setMembers(groupKey, [...members, card.key])]),
      }));
    open(<Picker title="Add to the Group" choices={choices} onClose={close} />);
  };
  return (
    <>
      <Section
        title="Group"
        action={
          !readOnly && (
            <Button small icon={Ungroup} onClick={actions.remove}>
              Ungroup
            </Button>
          )
        }
      >
        <TextField
          label="Name"
          value={label}
          onCommit={(label) => attempt([{ kind: "SetGroupLabel", groupKey, label }])}
        />
      </Section>
      <Section
        title="Nodes"
        action={!readOnly && <IconButton small icon={Plus} label="Add a Node to the Group" onClick={pick} />}
      >
        {members.map((member) => (
          <div key={member} className="row">
            <code className="grow truncate">{member}</code>
            {!readOnly && (
              <IconButton
                small
                icon={X}
                label={`Take ${member} out of the Group`}
                onClick={() =>
                  attempt([
                    setMembers(
                      groupKey,
                      members.filter((key) => key !== member),
                    ),
                  ])
                }
              />
            )}
          </div>
        ))}
      </Section>
    </>
  );
}

function ViewerDetails({ card, viewer }: { card: Card; viewer: Viewer }) {
  const { attempt } = useEditor();
  const viewerKey = card.key;
  const show = (results: string[]) =>
    attempt([
      results.length > 0
        ? { kind: "SetResultViewer", viewerKey, viewer: { ...viewer, results } }
        : { kind: "RemoveResultViewer", viewerKey },
    ]);
  return (
    <>
      <div className="side-section stack">
        <CardHeading card={card} />
        <Diagnostics diagnostics={card.faults} />
      </div>
      <Section title="Shows">
        <ResultChoices chosen={viewer.results} disabled={useReadOnly()} onChange={show} />
      </Section>
    </>
  );
}

function Several({ total }: { total: number }) {
  const actions = useActions();
  const readOnly = useReadOnly();
  return (
    <Section title={`${count(total, "card")} selected`}>
      <div className="row">
        <Button icon={Group} disabled={readOnly} onClick={actions.group}>
          Group
        </Button>
        <Button icon={Trash2} disabled={readOnly} onClick={actions.remove}>
          Delete
        </Button>
      </div>
    </Section>
  );
}

export function Details() {
  const cards = useBoard(useShallow(selectedCards));
  const [group] = useBoard(useShallow(selectedGroups));
  const [card] = cards;
  if (cards.length > 1) return <Several total={cards.length} />;
  if (!card) return group ? <GroupDetails key={group.groupKey} group={group} /> : <FlowDetails />;
  if (card.kind === "inputs") return <FlowInputs />;
  if (card.kind === "results") return <FlowResults />;
  return card.viewer ? <ViewerDetails card={card} viewer={card.viewer} /> : <StepDetails key={card.id} card={card} />;
}
