// Asks after the server now and then, which keeps an idle supervisor alive, and says so when it has gone.
import { useEffect, useState } from "react";
import { queryClient } from "../api/query";
import { authorization, forgetToken, isLocal, useSession } from "../api/session";
import { Notice } from "../ui";
import { studioCommand } from "./command";

const ASK_EVERY_MS = 5_000;

function useIsGone(): boolean {
  const [isGone, setGone] = useState(false);
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    let wasGone = false;
    const ask = async () => {
      const answer = await fetch("/v1/status", { headers: authorization(), signal }).catch(() => undefined);
      if (signal.aborted) return;
      if (answer?.status === 401) return forgetToken();
      // A proxy answers so for a server that has gone.
      const isGone = !answer || answer.status >= 502;
      if (wasGone && !isGone) void queryClient.invalidateQueries();
      wasGone = isGone;
      setGone(isGone);
    };
    const timer = setInterval(ask, ASK_EVERY_MS);
    addEventListener("focus", ask, { signal });
    // A browser freezes the timers of a hidden tab, unless it holds a lock.
    const held = new Promise((release) => signal.addEventListener("abort", release));
    void navigator.locks?.request("pxlab.open", { mode: "shared" }, () => held);
    return () => {
      clearInterval(timer);
      leaving.abort();
    };
  }, []);
  return isGone;
}

export function Connection() {
  const { token } = useSession();
  if (!useIsGone()) return null;
  return (
    <div className="session-banner" role="alert">
      <Notice tone="warning">
        {isLocal(token) ? (
          <>
            <strong>PipelineXLab has stopped.</strong> What you saved is kept. To go on, run{" "}
            <code className="prose-code">{studioCommand()}</code> in a terminal.
          </>
        ) : (
          <>
            <strong>The server cannot be reached.</strong> This page goes on when it is back, and nothing can be saved
            until then.
          </>
        )}
      </Notice>
    </div>
  );
}
