// Sends files to a Project, and saves what it gives.
import { type Project, send } from "../api";

/** An artifact has no name on the server, so only the tab that sent it knows one. */
export const uploadedNames = new Map<string, string>();

export async function upload(project: Project, file: File): Promise<string> {
  const headers = { "content-type": "application/octet-stream" };
  const answer = await send(`${project.url}/artifacts`, { method: "POST", headers, body: file });
  const { artifactRef } = await answer.json();
  uploadedNames.set(artifactRef, file.name);
  return artifactRef;
}

/** A link cannot carry the token, so the bytes are fetched first. They are never given a type that could be shown. */
export async function download(url: string, name: string) {
  const bytes = await (await send(url)).blob();
  const href = URL.createObjectURL(bytes.slice(0, bytes.size, "application/octet-stream"));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
