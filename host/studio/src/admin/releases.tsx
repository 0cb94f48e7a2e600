// How a release is named, and how its trust and its state are shown.
import { ShieldAlert, ShieldCheck, ShieldOff } from "lucide-react";
import { type Schemas, useProjectQuery } from "../api";
import { Badge } from "../ui";

export type Release = Schemas["InstalledRelease"];

/** By its digest, so that what is activated is what was reviewed. */
export const nameOf = (release: Release) => `${release.packageKey}@${release.packageDigest}`;

export const titleOf = (release: Release) => `${release.packageKey} ${release.packageVersion}`;

export const pathOf = (release: Release) => ({ params: { path: { name: nameOf(release) } } });

export const useUsages = (release: Release) =>
  useProjectQuery(["usages", nameOf(release)], ({ api }) => api.GET("/packages/{name}/usages", pathOf(release)));

export function TrustBadge({ release }: { release: Release }) {
  if (release.verified)
    return (
      <Badge tone="success" icon={ShieldCheck}>
        Verified
      </Badge>
    );
  return release.signed ? (
    <Badge tone="danger" icon={ShieldAlert}>
      No longer trusted
    </Badge>
  ) : (
    <Badge tone="warning" icon={ShieldOff}>
      Unsigned
    </Badge>
  );
}

export function ReleaseState({ release }: { release: Release }) {
  return release.state === "active" ? <Badge tone="accent">Active</Badge> : <Badge>In quarantine</Badge>;
}
