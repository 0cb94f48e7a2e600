// What the screens of packages and administration are made of.
import "./admin.css";
import type { UseQueryResult } from "@tanstack/react-query";
import { Lock, type LucideIcon } from "lucide-react";
import { type ChangeEvent, type ComponentProps, type ReactNode, useState } from "react";
import { isRefusal, queryClient } from "../api";
import { Button, Empty, Field, Loaded, Prose, Select, Time, toast } from "../ui";

/** Awaits a change and reads everything again, since a role or a package bears on every screen. */
export async function change<T>(request: Promise<T>, done?: string): Promise<T> {
  const answer = await request;
  await queryClient.invalidateQueries();
  if (done) toast(done);
  return answer;
}

/** The texts of a form, and the props of the control for each. */
export function useFields<Fields extends Record<string, string>>(initial: Fields) {
  const [fields, setFields] = useState(initial);
  const bind = (name: keyof Fields) => ({
    value: fields[name],
    onChange: ({ target }: ChangeEvent<HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement>) =>
      setFields((before) => ({ ...before, [name]: target.value })),
  });
  return [fields, bind] as const;
}

/** A button with the dialog that it opens. */
export function Opens({ dialog, ...button }: ComponentProps<typeof Button> & { dialog(close: () => void): ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button {...button} onClick={() => setOpen(true)} />
      {isOpen && dialog(() => setOpen(false))}
    </>
  );
}

export function Topic({
  title,
  about,
  actions,
  children,
}: {
  title: string;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="stack" aria-label={title}>
      <div className="row">
        <div className="grow">
          <h2>{title}</h2>
          {about && <p className="muted">{about}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** In place of a section's table. */
export function Nothing({ icon: Icon, children }: { icon: LucideIcon; children: ReactNode }) {
  return (
    <p className="admin-nothing row muted">
      <Icon />
      {children}
    </p>
  );
}

/** Like `Loaded`, but lacking a role is no failure. */
export function Permitted<T>({ query, children }: { query: UseQueryResult<T>; children(data: T): ReactNode }) {
  if (!isRefusal(query.error, "PX_PERMISSION_DENIED")) return <Loaded query={query}>{children}</Loaded>;
  return (
    <Empty icon={Lock} title="This is for administrators">
      <Prose text={query.error.diagnostics[0]?.help ?? query.error.message} />
    </Empty>
  );
}

const DAY_MICROS = 86_400e6;

export function ExpiryField(props: ComponentProps<typeof Select>) {
  return (
    <Field label="Expires">
      <Select {...props}>
        <option value="">Never</option>
        {[1, 7, 30, 90, 365].map((days) => (
          <option key={days} value={days}>
            {days === 1 ? "In a day" : `In ${days} days`}
          </option>
        ))}
      </Select>
    </Field>
  );
}

export const expiryAfter = (days: string) => (days ? Date.now() * 1000 + Number(days) * DAY_MICROS : undefined);

export function Expiry({ micros }: { micros?: number | null }) {
  if (micros == null) return <span className="muted">Never</span>;
  return micros < Date.now() * 1000 ? <span className="muted">Expired</span> : <Time micros={micros} />;
}
