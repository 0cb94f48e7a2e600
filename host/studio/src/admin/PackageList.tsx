// The Project's releases, and installing one from its file.
import { Package, Upload } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { send, useProject, useProjectQuery } from "../api";
import { Badge, Button, Checkbox, type Column, count, Empty, FormDialog, Loaded, Page, Table } from "../ui";
import { FileDrop } from "../values";
import { change } from "./parts";
import { nameOf, type Release, ReleaseState, TrustBadge } from "./releases";

function InstallDialog({ onClose }: { onClose(): void }) {
  const project = useProject();
  const navigate = useNavigate();
  const [file, setFile] = useState<File>();
  const [allowUnsigned, setAllowUnsigned] = useState(false);
  const install = async () => {
    const url = `${project.url}/packages?allowUnsigned=${allowUnsigned}`;
    const answer = await change(send(url, { method: "POST", body: file }));
    navigate(project.href("packages", nameOf(await answer.json())));
  };
  return (
    <FormDialog
      title="Install a package"
      description="It stays in quarantine until you have reviewed it."
      action="Install"
      disabled={!file}
      onSubmit={install}
      onClose={onClose}
    >
      <FileDrop aria-label="Package file" chosen={file?.name} onFile={setFile} />
      <Checkbox
        label="I built it myself, so allow it without a signature"
        checked={allowUnsigned}
        onChange={(event) => setAllowUnsigned(event.target.checked)}
      />
    </FormDialog>
  );
}

export function PackageList() {
  const project = useProject();
  const releases = useProjectQuery(["packages"], ({ api }) => api.GET("/packages"));
  const [isInstalling, setInstalling] = useState(false);
  const install = (
    <Button variant="primary" icon={Upload} onClick={() => setInstalling(true)}>
      Install a package
    </Button>
  );
  const columns: Column<Release>[] = [
    {
      header: "Package",
      cell: (release) => (
        <div className="row admin-named">
          <span className="admin-icon">
            <Package />
          </span>
          <div className="grow">
            <Link to={project.href("packages", nameOf(release))}>
              {release.packageKey} <span className="muted">{release.packageVersion}</span>
            </Link>
            <p className="muted small admin-line">{[...release.exports, ...release.flows].join(", ")}</p>
          </div>
        </div>
      ),
    },
    { header: "Publisher", width: "16%", cell: (release) => release.publisher },
    { header: "Trust", width: 160, cell: (release) => <TrustBadge release={release} /> },
    {
      header: "Asks for",
      width: 140,
      cell: ({ capabilities: { length } }) =>
        length ? count(length, "capability", "capabilities") : <span className="muted">Nothing</span>,
    },
    { header: "State", width: 130, cell: (release) => <ReleaseState release={release} /> },
  ];
  const some = Boolean(releases.data?.length);
  return (
    <Page title="Packages" status={some && <Badge>{releases.data?.length}</Badge>} actions={some && install}>
      <Loaded query={releases}>
        {(all) =>
          some ? (
            <Table label="Packages" columns={columns} rows={all} rowKey={(release) => release.releaseByteDigest} />
          ) : (
            <Empty icon={Package} title="No packages yet" action={install}>
              A package brings a publisher's Components, Functions and Flows. It runs in the sandbox, with only the
              folders, hosts and secrets that you grant.
            </Empty>
          )
        }
      </Loaded>
      {isInstalling && <InstallDialog onClose={() => setInstalling(false)} />}
    </Page>
  );
}
