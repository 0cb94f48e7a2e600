// Everything that can be put on the canvas, searchable.
import { Blocks, ChartColumn, LogIn, Plus, SquareFunction, Workflow } from "lucide-react";
import { type Schemas, useProject, useProjectQuery } from "../../api";
import { freeKey, type Listing, NewDialog, useListing } from "../../documents";
import { Badge, type Choice, Picker, toastError } from "../../ui";
import { useSight } from "../canvas/viewport";
import { isStep } from "../model/cards";
import { stepKeys } from "../model/commands";
import { boundsOf } from "../model/geometry";
import { clearOf, rightOf } from "../model/layout";
import { type Command, type Position, stepId } from "../model/types";
import type { BoardState } from "../state/board";
import { useDocument, useEditor } from "../state/editor";
import { boxOf } from "../state/elements";
import { subflowTarget } from "../state/server";
import { InputDialog } from "./InputDialog";
import { ViewerDialog } from "./ViewerDialog";

/** After the selected Nodes, or else after them all. */
function nextPosition({ nodes }: BoardState): Position {
  const steps = nodes.filter((node) => node.type === "card" && isStep(node.data.card));
  if (steps.length === 0) return { x: 0, y: 0 };
  const selected = steps.filter((node) => node.selected);
  const wanted = rightOf(boundsOf((selected.length > 0 ? selected : steps).map(boxOf)));
  const { x, y } = clearOf(steps.map(boxOf), { ...wanted, width: 208, height: 160 });
  return { x, y };
}

export function Palette({ at, visit }: { at?: Position; visit(path: string, query: Record<string, string>): void }) {
  const { board, open, close, attempt } = useEditor();
  const project = useProject();
  const document = useDocument();
  const { reveal } = useSight();
  const functions = useListing("function");
  const flows = useListing("flow");
  const catalog = useProjectQuery(["catalog"], ({ api }) => api.GET("/catalog"));

  async function place(wanted: string, add: (key: string) => Command) {
    const targetKey = freeKey(wanted, stepKeys(document));
    const position = at ? { x: Math.round(at.x), y: Math.round(at.y) } : nextPosition(board.store.getState());
    if (!(await attempt([add(targetKey), { kind: "SetPresentation", targetKey, position }]))) return;
    if (at) board.select([stepId(targetKey)]);
    else await reveal(stepId(targetKey));
  }
  const placeNode = (key: string, target: Schemas["NodeTarget"]) =>
    place(key, (nodeKey) => ({ kind: "AddNode", node: { nodeKey, target, inputBindings: {} } }));
  const placeFlow = async (key: string) => {
    const target = await subflowTarget(project, key);
    await place(key, (subflowKey) => ({
      kind: "AddExternalSubflow",
      subflow: { subflowKey, target, inputBindings: {} },
    }));
  };
  const listed = ({ key, label, description }: Listing) => ({
    key,
    label: label || key,
    description,
    aside: <code className="muted">{key}</code>,
  });
  const newFunction = (key: string, name: string) => visit(project.href("functions", key), { name });

  const choices: Choice[] = [
    ...(functions.data ?? []).map((each) => ({
      ...listed(each),
      group: "Project Functions",
      icon: SquareFunction,
      choose: () => placeNode(each.key, { kind: "projectFunction", functionKey: each.key, versionRef: each.ref }),
    })),
    ...(catalog.data ?? []).flatMap(({ export: offered, target, verified }) => {
      if (target.kind === "projectFunction") return [];
      const { label, description } = "component" in offered ? offered.component : offered.function;
      const key = target.kind === "component" ? target.componentKey : target.functionKey;
      return {
        key,
        label,
        description,
        group: `${target.packageKey} ${target.packageVersion}`,
        icon: target.kind === "component" ? Blocks : SquareFunction,
        aside: !verified && <Badge tone="warning">Not verified</Badge>,
        choose: () => placeNode(key, target),
      };
    }),
    ...(flows.data ?? [])
      .filter((each) => each.key !== document.flowKey)
      .map((each) => ({
        ...listed(each),
        group: "Flows, as Subflows",
        icon: Workflow,
        choose: () => placeFlow(each.key).catch(toastError),
      })),
    {
      key: "function",
      group: "New",
      label: "New Function",
      icon: Plus,
      choose: () => open(<NewDialog noun="Function" onCreate={newFunction} onClose={close} />),
    },
    { key: "input", group: "New", label: "Flow input", icon: LogIn, choose: () => open(<InputDialog />) },
    { key: "viewer", group: "New", label: "Result viewer", icon: ChartColumn, choose: () => open(<ViewerDialog />) },
  ];
  const queries = [functions, flows, catalog];
  return (
    <Picker
      title="Add to the Flow"
      choices={choices}
      busy={queries.some((query) => query.isFetching)}
      error={queries.find((query) => query.error)?.error}
      onClose={close}
    />
  );
}
