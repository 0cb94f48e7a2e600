// Why the Flow on the screen cannot be edited, and the ways on from there.
import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useSearchParams } from "react-router";
import { body, useProject } from "../api";
import { CopyDialog, readHistory, useListing } from "../documents";
import { Button, count, Notice, Prose, toast, toastError } from "../ui";
import { useRevisionLink } from "./links";
import { useRestore } from "./saving";
import { lacksSource } from "./state/draft";
import { useDraft, useEditor } from "./state/editor";

const LOOK_EVERY_MS = 3000;

/** Notices when another tab, a script or a colleague saves this Flow. */
function useFollowing() {
  const { draft } = useEditor();
  const project = useProject();
  const { document, isHead, generation } = useDraft((state) => state.base);
  const { data: latest } = useQuery({
    queryKey: [project.id, "head", document.flowKey],
    queryFn: async () => (await body(readHistory(project, "flow", document.flowKey, { limit: 1 })))[0] ?? null,
    enabled: isHead,
    refetchInterval: LOOK_EVERY_MS,
    gcTime: 0,
  });
  useEffect(() => {
    if (!isHead || !latest || latest.generation <= generation) return;
    draft
      .follow()
      .then(
        (followed) => followed && toast("This Flow was changed elsewhere. You now see its latest revision.", "accent"),
        toastError,
      );
  }, [draft, latest, generation, isHead]);
}

function Stale() {
  const { draft } = useEditor();
  const changes = useDraft((state) => state.edits.length);
  const isBusy = useDraft((state) => state.waiting > 0);
  const rebase = () =>
    draft
      .rebase()
      .then(
        (lost) => lost > 0 && toast(`${count(lost, "change")} no longer applied, and had to be left out.`, "warning"),
        toastError,
      );
  const actions = (
    <>
      <Button small disabled={isBusy} onClick={() => draft.discard().catch(toastError)}>
        {changes > 0 ? "Discard mine" : "Show the latest"}
      </Button>
      {changes > 0 && (
        <Button small variant="primary" disabled={isBusy} onClick={rebase}>
          Apply mine to the latest
        </Button>
      )}
    </>
  );
  return (
    <Notice tone="warning" actions={actions}>
      <strong>This Flow was changed elsewhere.</strong>{" "}
      {changes > 0 && `You have ${count(changes, "unsaved change")} to an earlier revision.`}
    </Notice>
  );
}

function Earlier() {
  const { revisionRef, document } = useDraft((state) => state.base);
  const [show, restore] = [useRevisionLink("details"), useRestore()];
  const hasHead = useListing("flow").data?.some((each) => each.key === document.flowKey);
  const actions = hasHead && (
    <>
      <Button small onClick={() => restore(revisionRef)}>
        Restore
      </Button>
      <Button small onClick={() => show()}>
        Go to the latest
      </Button>
    </>
  );
  return (
    <Notice tone="accent" actions={actions}>
      This is one exact revision, which is read-only.
    </Notice>
  );
}

function Why() {
  const { open, close, show } = useEditor();
  const release = useSearchParams()[0].get("package");
  const { isHead, readOnly, document, diagnostics } = useDraft((state) => state.base);
  const isSourceless = useDraft(lacksSource);
  if (useDraft((state) => state.isStale)) return <Stale />;
  if (release) return <Notice tone="accent">This Flow belongs to the package {release}, and is read-only.</Notice>;
  if (!isHead) return <Earlier />;
  if (diagnostics[0]) {
    return (
      <Notice
        tone="warning"
        actions={
          <Button small onClick={() => show("problems")}>
            Show the problems
          </Button>
        }
      >
        <strong>This Flow cannot run.</strong> <Prose text={diagnostics[0].message} />
      </Notice>
    );
  }
  if (!readOnly) return null;
  if (!isSourceless) return <Notice>You can read this Flow, but not change it.</Notice>;
  const copy = () => open(<CopyDialog kind="flow" documentKey={document.flowKey} onClose={close} />);
  return (
    <Notice
      tone="accent"
      actions={
        <Button small onClick={copy}>
          Edit a copy
        </Button>
      }
    >
      This Flow's Python source is not here, so you can only arrange and run it.
    </Notice>
  );
}

export function Banner() {
  useFollowing();
  return (
    <div className="banner" role="status">
      <Why />
    </div>
  );
}
