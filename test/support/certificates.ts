import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { folderWith } from "./files";

/** A new certificate and its key, signed by `issuer` or else by itself. With no `names` it is an authority. */
export function certificate(commonName, issuer = undefined, names = undefined) {
  const folder = folderWith({ "openssl.cnf": "[req]\ndistinguished_name = name\n[name]\n" });
  const [certFile, keyFile] = [`${folder}/crt`, `${folder}/key`];
  const args = [
    ...["req", "-x509", "-config", `${folder}/openssl.cnf`, "-subj", `/CN=${commonName}`, "-days", "1"],
    ...["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", keyFile, "-out", certFile],
    ...["-addext", names ? `subjectAltName=${names}` : "basicConstraints=critical,CA:TRUE"],
    ...(issuer ? ["-CA", issuer.certFile, "-CAkey", issuer.keyFile] : []),
  ];
  execFileSync("openssl", args, { stdio: "pipe" });
  return { certFile, keyFile, cert: fs.readFileSync(certFile, "utf8"), key: fs.readFileSync(keyFile, "utf8") };
}

export const base64 = (text) => Buffer.from(text).toString("base64");
