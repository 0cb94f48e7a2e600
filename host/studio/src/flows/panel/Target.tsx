// What a Node or a Subflow pins, the way to it, and the way to its latest version.
import { ArrowUpRight, GitBranch, RefreshCw } from "lucide-react";
import { Link } from "react-router";
import { useProject } from "../../api";
import { useListing } from "../../documents";
import { Button, Digest, Facts, Notice, toastError } from "../../ui";
import { useActions } from "../actions";
import type { Card } from "../model/cards";
import { move } from "../model/commands";
import type { Command } from "../model/types";
import { useEditor, useReadOnly } from "../state/editor";
import { subflowTarget } from "../state/server";

function Newer({
  kind,
  pinned,
  commands,
}: {
  kind: "flow" | "function";
  pinned: [key: string, ref: string];
  commands(latest: string): Command[] | Promise<Command[]>;
}) {
  const { attempt } = useEditor();
  const latest = useListing(kind).data?.find((each) => each.key === pinned[0])?.ref;
  if (useReadOnly() || !latest || latest === pinned[1]) return null;
  const update = () => Promise.resolve(commands(latest)).then(attempt, toastError);
  return (
    <Notice
      tone="accent"
      actions={
        <Button small icon={RefreshCw} onClick={update}>
          Use it
        </Button>
      }
    >
      There is a newer {kind === "flow" ? "revision" : "version"}.
    </Notice>
  );
}

export function Target({ card }: { card: Card }) {
  const { board } = useEditor();
  const project = useProject();
  const actions = useActions();
  const readOnly = useReadOnly();
  const { node, subflow, offer } = card;
  const go = (text: string) => (
    <Button small icon={ArrowUpRight} onClick={() => actions.open(card)}>
      {text}
    </Button>
  );

  if (subflow) {
    const { scope, flowKey, revisionRef } = subflow.target;
    // No command moves a Subflow's pin, so it is placed again, with all its links.
    const replace = async (): Promise<Command[]> => {
      const target = await subflowTarget(project, flowKey);
      const { graph, nodes } = board.store.getState();
      const links = graph.links
        .filter((link) => link.source === card.id)
        .flatMap((link): Command[] => {
          const consumer = graph.cards.get(link.target);
          const binding = { kind: "subflowResult" as const, subflowKey: card.key, portKey: link.sourcePort };
          return consumer?.offer
            ? [{ kind: "ConnectInput", nodeKey: consumer.key, portKey: link.targetPort, binding }]
            : [];
        });
      const position = nodes.find((each) => each.id === card.id)?.position ?? { x: 0, y: 0 };
      return [
        { kind: "RemoveExternalSubflow", subflowKey: card.key },
        { kind: "AddExternalSubflow", subflow: { ...subflow, target } },
        move(card, position),
        ...links,
      ];
    };
    return (
      <>
        <div className="row">
          {go("Open the Subflow")}
          <span className="muted">
            <Digest value={revisionRef} />
          </span>
        </div>
        {scope.kind === "project" && <Newer kind="flow" pinned={[flowKey, revisionRef]} commands={replace} />}
      </>
    );
  }
  if (!node || offer?.constant !== undefined) return null;
  const { nodeKey, target } = node;
  if (target.kind !== "projectFunction") {
    const release = (
      <Link to={project.href("packages")}>
        {target.packageKey} {target.packageVersion}
      </Link>
    );
    return <Facts facts={{ Package: release, Publisher: target.publisher, Uses: offer?.capabilities.join(", ") }} />;
  }
  const retarget = (versionRef: string): Command[] => [
    { kind: "ReplaceNodeTarget", nodeKey, target: { ...target, versionRef }, precondition: target },
  ];
  return (
    <>
      <div className="row wrap">
        {go("Open the Function")}
        {!readOnly && (
          <Button small icon={GitBranch} onClick={() => actions.branch(card)}>
            Branch for this Node
          </Button>
        )}
      </div>
      <Newer kind="function" pinned={[target.functionKey, target.versionRef]} commands={retarget} />
    </>
  );
}
