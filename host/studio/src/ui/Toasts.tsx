// Short messages about something that has just happened.
import { X } from "lucide-react";
import { create } from "zustand";
import { type Tone, toneIcons } from "./Badge";
import { Button } from "./Button";
import { messageOf, Prose } from "./Diagnostics";

interface Toast {
  text: string;
  tone: Tone;
}

const useToasts = create<{ toasts: Toast[] }>(() => ({ toasts: [] }));
const dismiss = (gone: Toast) =>
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((each) => each !== gone) }));

export function toast(text: string, tone: Tone = "success") {
  const added = { text, tone };
  useToasts.setState(({ toasts }) => ({ toasts: [...toasts.slice(-2), added] }));
  setTimeout(() => dismiss(added), tone === "danger" ? 12_000 : 4_000);
}

export const toastError = (error: unknown) => toast(messageOf(error), "danger");

export function Toasts() {
  return (
    <div className="toasts stack" aria-live="polite">
      {useToasts().toasts.map((each, index) => {
        const Icon = toneIcons[each.tone];
        return (
          <div key={index} className={`toast tone-${each.tone}`}>
            <Icon />
            <div className="grow">
              <Prose text={each.text} />
            </div>
            <Button
              variant="ghost"
              small
              className="icon"
              icon={X}
              aria-label="Dismiss"
              onClick={() => dismiss(each)}
            />
          </div>
        );
      })}
    </div>
  );
}
