// The decision to let Flows use a release, and taking it back.
import { useProject } from "../api";
import { count, Facts, FormDialog, Loaded, Notice } from "../ui";
import { Capability, useGrantOf } from "./capabilities";
import { change } from "./parts";
import { pathOf, type Release, TrustBadge, titleOf, useUsages } from "./releases";

interface Props {
  release: Release;
  onClose(): void;
}

export function ActivateDialog({ release, onClose }: Props) {
  const { api } = useProject();
  const grantOf = useGrantOf(release.packageKey);
  return (
    <FormDialog
      title={`Activate ${titleOf(release)}?`}
      description="Flows of this Project will be able to run it, in the sandbox."
      action="Activate"
      onSubmit={() => change(api.POST("/packages/{name}/activate", pathOf(release)), "The package is active")}
      onClose={onClose}
    >
      <Facts facts={{ Publisher: release.publisher, Trust: <TrustBadge release={release} /> }} />
      {!release.signed && (
        <Notice tone="warning">Without a signature, anyone could have used this publisher's name.</Notice>
      )}
      {release.capabilities.length === 0 ? (
        <p className="muted">It asks for no folder, host or secret.</p>
      ) : (
        <div className="stack tight">
          <h3>It asks for</h3>
          {release.capabilities.map((capability) => (
            <Capability key={capability} capability={capability} isGranted={Boolean(grantOf?.(capability))} />
          ))}
          <p className="muted">
            Activating grants nothing. What is granted to <code>{release.packageKey}</code> holds for each of its
            releases.
          </p>
        </div>
      )}
    </FormDialog>
  );
}

export function DeactivateDialog({ release, onClose }: Props) {
  const { api } = useProject();
  return (
    <FormDialog
      danger
      title={`Deactivate ${titleOf(release)}?`}
      description="It goes back into quarantine. Its past Runs are kept."
      action="Deactivate"
      onSubmit={() => change(api.POST("/packages/{name}/deactivate", pathOf(release)), "The package is in quarantine")}
      onClose={onClose}
    >
      <Loaded query={useUsages(release)}>
        {(usages) => {
          const flows = [...new Set(usages.map((usage) => usage.flowKey))];
          if (flows.length === 0) return <p>No Flow uses it.</p>;
          return (
            <Notice tone="warning">
              {count(flows.length, "Flow")} will not run until it is active again: <code>{flows.join(", ")}</code>
            </Notice>
          );
        }}
      </Loaded>
    </FormDialog>
  );
}
