// What a release asks for, what it offers, and what uses it.
import { ShieldCheck, SquareFunction, Workflow } from "lucide-react";
import { Link } from "react-router";
import { type Schemas, useProject } from "../api";
import { Badge, type Column, Loaded, Table } from "../ui";
import { slotName, typeName } from "../values";
import { Binding, Capability, GrantDialog, RevokeGrant, useGrantOf } from "./capabilities";
import { Nothing, Opens, Topic } from "./parts";
import { type Release, useUsages } from "./releases";

export function Requests({ release }: { release: Release }) {
  const to = `package:${release.packageKey}`;
  const grantOf = useGrantOf(release.packageKey);
  const columns: Column<string>[] = [{ header: "Capability", cell: (it) => <Capability capability={it} /> }];
  if (grantOf)
    columns.push(
      {
        header: "Grant",
        width: "38%",
        cell: (capability) => {
          const grant = grantOf(capability);
          if (!grant) return <Badge tone="warning">Not granted</Badge>;
          return (
            <div className="row">
              <Badge tone="success">Granted</Badge>
              <Binding grant={grant} />
            </div>
          );
        },
      },
      {
        header: "Actions",
        actions: true,
        width: 96,
        cell: (capability) => {
          const grant = grantOf(capability);
          if (grant) return <RevokeGrant grant={grant} />;
          const dialog = (close: () => void) => <GrantDialog asked={{ capability, to }} onClose={close} />;
          return (
            <Opens small aria-label={`Grant ${capability}`} dialog={dialog}>
              Grant
            </Opens>
          );
        },
      },
    );
  return (
    <Topic title="Requested capabilities" about="It gets only what it asks for and an administrator grants.">
      {release.capabilities.length === 0 ? (
        <Nothing icon={ShieldCheck}>It asks for no folder, host or secret.</Nothing>
      ) : (
        <Table label="Requested capabilities" columns={columns} rows={release.capabilities} rowKey={String} />
      )}
    </Topic>
  );
}

function declared(it: Schemas["Export"]) {
  return "component" in it
    ? { ...it.component, key: it.component.componentKey, kind: "Component" }
    : { ...it.function, key: it.function.functionKey, kind: "Function" };
}
type Declared = ReturnType<typeof declared>;

function Ports({ ports }: { ports: Declared["inputs"] | Declared["results"] }) {
  return ports.map((port) => (
    <p key={port.portKey} className="small">
      {slotName(port)} <span className="muted">{typeName(port)}</span>
    </p>
  ));
}

const offerColumns: Column<Declared>[] = [
  {
    header: "Name",
    cell: (it) => (
      <div className="row admin-named">
        <span className="admin-icon">
          <SquareFunction />
        </span>
        <div className="grow">
          <div className="row wrap">
            <strong>{it.label || it.key}</strong>
            <Badge>{it.kind}</Badge>
          </div>
          <p className="muted small">{it.description}</p>
          <code className="muted">{it.capabilities?.join(", ")}</code>
        </div>
      </div>
    ),
  },
  { header: "Inputs", width: "25%", cell: (it) => <Ports ports={it.inputs} /> },
  { header: "Results", width: "25%", cell: (it) => <Ports ports={it.results} /> },
];

export function Offers({ exports }: { exports: Schemas["Export"][] }) {
  if (exports.length === 0) return null;
  return (
    <Topic title="What it offers" about="In its publisher's words.">
      <Table
        label="What it offers"
        columns={offerColumns}
        rows={exports.map(declared)}
        rowKey={(it) => it.kind + it.key}
      />
    </Topic>
  );
}

export function Usages({ release }: { release: Release }) {
  const project = useProject();
  const columns: Column<Schemas["Usage"]>[] = [
    { header: "Flow", width: "50%", cell: ({ flowKey }) => <Link to={project.href("flows", flowKey)}>{flowKey}</Link> },
    { header: "Node or Subflow", cell: ({ nodeKey }) => <code>{nodeKey}</code> },
  ];
  return (
    <Topic title="Used by">
      <Loaded query={useUsages(release)}>
        {(usages) =>
          usages.length === 0 ? (
            <Nothing icon={Workflow}>No Flow uses this release.</Nothing>
          ) : (
            <Table label="Used by" columns={columns} rows={usages} rowKey={(it) => `${it.flowKey}/${it.nodeKey}`} />
          )
        }
      </Loaded>
    </Topic>
  );
}
