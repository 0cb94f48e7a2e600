// The Report's Connected Flows, and adding one.
import { Plus, Workflow } from "lucide-react";
import { useState } from "react";
import { useProject } from "../../api";
import { type Listing, useListing } from "../../documents";
import { Button, Empty, Picker } from "../../ui";
import { connectionsOf } from "../draft/draft";
import { pointerOf } from "../draft/items";
import { freeKey } from "../draft/keys";
import { setConnection, useDesk, useDeskStore } from "../draft/store";
import { ConnectionCard } from "./ConnectionCard";
import type { Running } from "./running";

function FlowPicker({ onClose }: { onClose(): void }) {
  const [project, store, flows] = [useProject(), useDeskStore(), useListing("flow")];
  const connect = (flow: Listing) =>
    setConnection(store, {
      connectionKey: freeKey(flow.key, "flow", (key) => key in store.getState().draft.connections),
      mappingGeneration: 1,
      flowTarget: { scope: project.scope, flowKey: flow.key, revisionRef: flow.ref },
      inputMappings: [],
      resultMappings: [],
      runPolicy: "manual",
    });
  const choices = (flows.data ?? []).map((flow) => ({
    key: flow.key,
    group: "Flows",
    label: flow.label || flow.key,
    description: flow.description,
    icon: Workflow,
    choose: () => connect(flow),
  }));
  return <Picker title="Add a Flow" choices={choices} busy={flows.isFetching} error={flows.error} onClose={onClose} />;
}

interface ConnectionsProps {
  running: Record<string, Running>;
  onRun(key: string): void;
  onBatch(key: string): void;
}

export function Connections({ running, onRun, onBatch }: ConnectionsProps) {
  const { draft, readOnly } = useDesk(({ draft, readOnly }) => ({ draft, readOnly }));
  const [isAdding, setAdding] = useState(false);
  const connections = connectionsOf(draft);
  const filled = new Set(
    connections.flatMap((it) => it.resultMappings.map(({ target }) => pointerOf(target.kind, target))),
  );
  const add = !readOnly && (
    <Button icon={Plus} onClick={() => setAdding(true)}>
      Add Flow
    </Button>
  );
  return (
    <div className="stack">
      {connections.map((connection) => (
        <ConnectionCard
          key={connection.connectionKey}
          connection={connection}
          filled={filled}
          running={running[connection.connectionKey]}
          onBatch={() => onBatch(connection.connectionKey)}
          onRun={() => onRun(connection.connectionKey)}
        />
      ))}
      {connections.length > 0 ? (
        add
      ) : (
        <Empty icon={Workflow} title="No Connected Flows" action={add}>
          A Flow takes its inputs from the values and tables here, and puts its results where you place them.
        </Empty>
      )}
      {isAdding && <FlowPicker onClose={() => setAdding(false)} />}
    </div>
  );
}
