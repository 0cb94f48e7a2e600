// One release, laid out for review.
import { Power, PowerOff } from "lucide-react";
import { type Schemas, useProject, useProjectQuery } from "../api";
import { Card, Diagnostics, Digest, Facts, Loaded, Notice, Page } from "../ui";
import { ActivateDialog, DeactivateDialog } from "./activation";
import { Offers, Requests, Usages } from "./PackageSections";
import { Opens } from "./parts";
import { type Release, ReleaseState, TrustBadge, titleOf } from "./releases";

function Decision({ release }: { release: Release }) {
  return release.state === "active" ? (
    <Opens key="off" icon={PowerOff} dialog={(close) => <DeactivateDialog release={release} onClose={close} />}>
      Deactivate
    </Opens>
  ) : (
    <Opens
      key="on"
      variant="primary"
      icon={Power}
      dialog={(close) => <ActivateDialog release={release} onClose={close} />}
    >
      Activate
    </Opens>
  );
}

function Review({ release, keyId, distrust, exports }: Schemas["ReleaseReview"]) {
  const facts = {
    Publisher: release.publisher,
    Trust: <TrustBadge release={release} />,
    "Signing key": keyId && <Digest value={keyId} />,
    Version: release.packageVersion,
    Content: <Digest value={release.packageDigest} />,
    File: <Digest value={release.releaseByteDigest} />,
    Flows: release.flows.join(", "),
    Libraries: release.distributions?.join(", "),
  };
  return (
    <div className="admin-split">
      <div className="stack loose">
        {distrust ? (
          <Diagnostics diagnostics={[distrust]} />
        ) : (
          release.state === "quarantined" && (
            <Notice tone="accent">No Flow can run this release yet. Review it, and then activate it.</Notice>
          )
        )}
        <Requests release={release} />
        <Offers exports={exports} />
        <Usages release={release} />
      </div>
      <Card title="Release">
        <Facts facts={facts} />
      </Card>
    </div>
  );
}

export function PackagePage({ name }: { name: string }) {
  const project = useProject();
  const review = useProjectQuery(["packages", name], ({ api }) =>
    api.GET("/packages/{name}", { params: { path: { name } } }),
  );
  const release = review.data?.release;
  return (
    <Page
      title={release ? titleOf(release) : name.replace(/@.*/, "")}
      crumbs={[{ label: "Packages", to: project.href("packages") }]}
      status={release && <ReleaseState release={release} />}
      actions={release && <Decision release={release} />}
    >
      <Loaded query={review}>{(review) => <Review {...review} />}</Loaded>
    </Page>
  );
}
