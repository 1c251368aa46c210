import { X509Certificate } from "node:crypto";

export const isPem = (text: string) => text.includes("-----BEGIN ");

function parse(text: string | undefined): X509Certificate | undefined {
  try {
    // It may be indented, as part of a config file.
    return text?.includes("BEGIN CERTIFICATE") ? new X509Certificate(text.replace(/^ +/gm, "")) : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the old certificate cannot stand in for the fresh one. Keys and issuers must then be new along with it. */
export function needsNewCertificates(freshText: string, oldText: string | undefined): boolean {
  const [fresh, old] = [parse(freshText), parse(oldText)];
  if (!fresh) return false;
  if (!old) return oldText === undefined && !fresh.verify(fresh.publicKey);
  return (
    old.subject !== fresh.subject || old.subjectAltName !== fresh.subjectAltName || Date.parse(old.validTo) < Date.now()
  );
}
