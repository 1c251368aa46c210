// An answer that may be missing. A failed read is never an empty list: the type makes its caller decide what to do.

export interface Unknown {
  readonly known: false;
  /** Completes "…, since": "`pulumi config` failed". */
  readonly because: string;
}

export type Known<T> = { readonly known: true; readonly value: T } | Unknown;

export const known = <T>(value: T): Known<T> => ({ known: true, value });

export const unknown = (because: string): Unknown => ({ known: false, because });
