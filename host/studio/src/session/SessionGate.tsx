// Shows the app only to someone who is signed in.
import "./session.css";
import { LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { queryClient } from "../api/query";
import { isLocal, signOut, useSession } from "../api/session";
import { Busy, IconButton } from "../ui";
import { Connection } from "./Connection";
import { SignIn } from "./SignIn";

/** Every local session is the owner's, so a new link leaves the work in other tabs as it is. */
const holderOf = (token: string | null) => (isLocal(token) ? "owner" : token);

// The next person must not see what the last one has read.
useSession.subscribe((now, before) => holderOf(now.token) === holderOf(before.token) || queryClient.clear());

export function SessionGate({ children }: { children: ReactNode }) {
  const { token, isTrading } = useSession();
  if (isTrading) return <Busy label="Signing in" />;
  if (!token) return <SignIn />;
  return (
    <div className="session" key={holderOf(token)}>
      <Connection />
      <div className="session-app">{children}</div>
    </div>
  );
}

export const SignOutButton = () => <IconButton icon={LogOut} label="Sign out" onClick={signOut} />;
