// Modal dialogs. One is open for as long as it is rendered, so its state starts afresh each time.
import clsx from "clsx";
import { X } from "lucide-react";
import { Dialog as Radix } from "radix-ui";
import { type ReactNode, useState } from "react";
import { Button } from "./Button";
import { ErrorNotice } from "./Diagnostics";

/** The frame alone. It must hold a `Radix.Title`. */
export function Modal({ className, onClose, children }: { className?: string; onClose(): void; children: ReactNode }) {
  // Radix returns the focus only to a trigger of its own, and these dialogs have none.
  const [opener] = useState(document.activeElement);
  const returnFocus = (event: Event) => {
    event.preventDefault();
    if (opener instanceof HTMLElement && document.activeElement === document.body)
      opener.focus({ preventScroll: true });
  };
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className="backdrop">
          <Radix.Content
            className={clsx("dialog", className)}
            aria-describedby={undefined}
            onCloseAutoFocus={returnFocus}
          >
            {children}
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface DialogProps {
  title: ReactNode;
  description?: ReactNode;
  wide?: boolean;
  onClose(): void;
  children?: ReactNode;
}

export function Dialog({
  title,
  description,
  wide,
  onClose,
  footer,
  onSubmit,
  children,
}: DialogProps & { footer?: ReactNode; onSubmit?(): void }) {
  const content = (
    <>
      <div className="dialog-body stack" tabIndex={wide ? 0 : undefined}>
        {children}
      </div>
      {footer && <div className="dialog-foot">{footer}</div>}
    </>
  );
  return (
    <Modal className={clsx({ wide })} onClose={onClose}>
      <div className="dialog-head">
        <div className="grow">
          <Radix.Title>{title}</Radix.Title>
          {description && <p className="muted">{description}</p>}
        </div>
        {/* Escape does the same, so the first field can have the focus. */}
        <Button variant="ghost" small className="icon" icon={X} aria-label="Close" tabIndex={-1} onClick={onClose} />
      </div>
      {onSubmit ? (
        <form
          onSubmit={(event) => {
            event.preventDefault();
            event.stopPropagation();
            onSubmit();
          }}
        >
          {content}
        </form>
      ) : (
        content
      )}
    </Modal>
  );
}

/** Asks, then acts. It closes when `onSubmit` resolves, and shows the refusal if it throws. */
export function FormDialog({
  action,
  danger,
  disabled,
  onSubmit,
  children,
  ...rest
}: DialogProps & { action: string; danger?: boolean; disabled?: boolean; onSubmit(): unknown }) {
  const [busy, setBusy] = useState(false);
  const [error, setError] = useState<unknown>();
  const submit = async () => {
    setBusy(true);
    try {
      await onSubmit();
      rest.onClose();
    } catch (thrown) {
      setError(thrown);
    } finally {
      setBusy(false);
    }
  };
  const footer = (
    <>
      <Button onClick={rest.onClose}>Cancel</Button>
      <Button type="submit" variant={danger ? "danger" : "primary"} busy={busy} disabled={disabled}>
        {action}
      </Button>
    </>
  );
  return (
    <Dialog {...rest} footer={footer} onSubmit={submit}>
      {children}
      <ErrorNotice error={error} />
    </Dialog>
  );
}
