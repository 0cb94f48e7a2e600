// Python source in CodeMirror, with the server's diagnostics at their lines.
import { autocompletion, closeBrackets } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, keymap, lineNumbers } from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useRef, useState } from "react";
import type { Diagnostic } from "../api";
import { cspNonce } from "../ui";
import { theme } from "./theme";

export const lineOf = ({ location }: Diagnostic) => Number(/:(\d+)$/.exec(location ?? "")?.[1] ?? 0);

export interface CodeHandle {
  goTo(line: number): void;
}

interface CodeEditorProps {
  /** Only the first is used. */
  source: string;
  readOnly: boolean;
  diagnostics?: Diagnostic[];
  onChange(source: string): void;
  ref: Ref<CodeHandle>;
}

const lineAt = ({ state: { doc } }: EditorView, line: number) => doc.line(Math.min(Math.max(line, 1), doc.lines));

export function CodeEditor({ source, readOnly, diagnostics, onChange, ref }: CodeEditorProps) {
  const host = useRef<HTMLDivElement>(null);
  const [first] = useState(source);
  const [view, setView] = useState<EditorView>();
  const changed = useEffectEvent(onChange);

  useEffect(() => {
    const extensions = [
      EditorView.cspNonce.of(cspNonce),
      EditorView.contentAttributes.of({ "aria-label": "Python source", tabindex: "0" }),
      EditorView.updateListener.of((update) => update.docChanged && changed(update.state.doc.toString())),
      EditorView.lineWrapping,
      // The list of problems opens below, and must not hide the line being typed.
      EditorView.scrollMargins.of(() => ({ bottom: 120 })),
      EditorState.readOnly.of(readOnly),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, indentWithTab]),
      [lintGutter(), lineNumbers(), highlightActiveLine(), history(), theme],
      [python(), indentUnit.of("    "), indentOnInput(), bracketMatching(), closeBrackets(), autocompletion()],
    ];
    const made = new EditorView({ parent: host.current ?? undefined, doc: first, extensions });
    setView(made);
    return () => made.destroy();
  }, [first, readOnly]);

  useEffect(() => {
    if (!view || !diagnostics) return;
    const marks = diagnostics.filter(lineOf).map((diagnostic) => {
      const { to, text } = lineAt(view, lineOf(diagnostic));
      return { from: to - text.trimStart().length, to, severity: "error" as const, message: diagnostic.message };
    });
    view.dispatch(setDiagnostics(view.state, marks));
  }, [view, diagnostics]);

  useImperativeHandle(ref, () => ({
    goTo(line) {
      view?.dispatch({ selection: { anchor: lineAt(view, line).to }, scrollIntoView: true });
      view?.focus();
    },
  }));
  return <div ref={host} className="function-code" />;
}
