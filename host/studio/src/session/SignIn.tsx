// Asks for a server's token, and says how to get in on one's own machine.
import { useMutation } from "@tanstack/react-query";
import { type FormEvent, useState } from "react";
import { authorization, type Loss, signIn, useSession } from "../api/session";
import logo from "../app/logo.svg";
import { Button, Checkbox, Field, Input, messageOf, Notice } from "../ui";
import { studioCommand } from "./command";

const losses: Record<Loss, string> = {
  ticket: "That link has been used, or has expired.",
  ended: "Your session has ended. Sign in again.",
};

async function check(token: string) {
  const unknown = new Error("The server does not know this token. It may have expired, or been revoked.");
  // A header cannot hold anything else.
  if (!/^[!-~]+$/.test(token)) throw unknown;
  const answer = await fetch("/v1/me", { headers: authorization(token) }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (answer.status === 401) throw unknown;
  if (!answer.ok) throw new Error(`The server answered with status ${answer.status}.`);
}

export function SignIn() {
  const { loss } = useSession();
  const [token, setToken] = useState("");
  const [lasting, setLasting] = useState(false);
  const attempt = useMutation({ mutationFn: check, onSuccess: (_, token) => signIn(token, lasting) });
  const submit = (event: FormEvent) => {
    event.preventDefault();
    attempt.mutate(token.trim());
  };
  return (
    <main className="sign-in">
      <title>Sign in · PipelineXLab</title>
      <img src={logo} alt="" width={40} height={40} />
      <h1>Sign in to PipelineXLab</h1>
      <div className="card">
        <form className="stack" onSubmit={submit}>
          {loss && <Notice tone="warning">{losses[loss]}</Notice>}
          <Field
            label="Token"
            hint="The server's administrator gives you one."
            error={attempt.error && messageOf(attempt.error)}
          >
            <Input
              type="password"
              required
              autoFocus
              placeholder="pxl_…"
              value={token}
              onChange={(event) => setToken(event.target.value)}
            />
          </Field>
          <Checkbox
            label="Stay signed in on this computer"
            checked={lasting}
            onChange={(event) => setLasting(event.target.checked)}
          />
          <Button type="submit" variant="primary" busy={attempt.isPending}>
            Sign in
          </Button>
        </form>
        <div className="sign-in-local stack tight">
          <p className="muted">On your own machine you need no token. Run this in a terminal:</p>
          <code>{studioCommand()}</code>
        </div>
      </div>
    </main>
  );
}
