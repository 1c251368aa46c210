import { field } from "../../model/json";
import type { DummyAuthority } from "./dummy-secrets";
import { evaluate } from "./evaluate";

/** Node cannot make a certificate, and Helm can. */
export async function makeDummyAuthority(scratch: string): Promise<DummyAuthority> {
  const authority = await evaluate('genCAWithKey "dummy" 1 (genPrivateKey "ecdsa")', scratch);
  return { certificate: `${field(authority, "Cert")}`.trim(), key: `${field(authority, "Key")}`.trim() };
}
