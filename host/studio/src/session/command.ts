// The command that opens the Project which this page shows.

export function studioCommand(): string {
  // Someone may paste this in a shell, so it takes from the URL only what has the form of keys.
  const project = location.pathname.match(/^\/studio\/([a-z0-9_]+\/[a-z0-9_]+)(\/|$)/)?.[1];
  return project && project !== "local/default" ? `pxlab studio --project ${project}` : "pxlab studio";
}
