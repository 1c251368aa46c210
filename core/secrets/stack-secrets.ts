import { maskValues } from "./redact";
import type { Redactor } from "./redact";

/** Shorter values, such as "1" or "yes", would mask innocent words in every message of the stack. */
const SHORTEST_ELSEWHERE = 4;

/** Masks text that comes from the cluster, such as an error, an event or a log, which may quote any object's secret. */
export class StackSecrets {
  private readonly byObject = new Map<string, Redactor[]>();

  add(key: string, redactor: Redactor): void {
    this.byObject.set(key, [...(this.byObject.get(key) ?? []), redactor]);
  }

  /** `key` is the object that the text is about. Its own secrets are masked however short they are. */
  mask(text: string, key?: string): string {
    const values = [...this.byObject].flatMap(([holder, redactors]) =>
      redactors
        .flatMap((redactor) => redactor.secrets())
        .filter((value) => holder === key || value.length >= SHORTEST_ELSEWHERE),
    );
    const quoted = values.filter((value) => text.includes(value)).sort((a, b) => b.length - a.length);
    const own = this.byObject.get(key ?? "") ?? [];
    return own.reduce((masked, redactor) => redactor.text(masked), maskValues(text, quoted));
  }
}
