import * as fs from "node:fs";
import * as path from "node:path";
import { known } from "../../../core/model";
import { openDeclared, readDeclared } from "../../../provider/engine/declared";
import { roomForFailedState, withinLimit } from "../../../provider/engine/error-size";
import { newerAccessReader, newerAccessWriter } from "../../../provider/engine/newer-access";
import { madeBy, newOwner } from "../../../provider/stored/stack-identity";
import { folderWith } from "../../support/files";

const ENGINE = "127.0.0.1:1";
const LIMIT = "GRPC_GO_EXPERIMENTAL_ENABLE_8KB_DEFAULT_HEADER_LIST_SIZE";

let folder;
beforeEach(() => {
  folder = folderWith({});
  process.env.KUBESTEADY_PLAN_FILE = path.join(folder, "run");
});
afterEach(() => {
  delete process.env.KUBESTEADY_PLAN_FILE;
  delete process.env[LIMIT];
});

test("newer credentials are on disk only encrypted, for their own resource, and until they are read", () => {
  const write = newerAccessWriter(ENGINE);
  for (const owner of ["a", "b"]) write({ owner, kubeconfig: "old" }, { kubeconfig: "hunter2" });
  const text = fs.readFileSync(path.join(folder, fs.readdirSync(folder)[0]), "utf8");
  expect(text).not.toMatch(new RegExp(`hunter2|${Buffer.from("hunter2").toString("hex")}`));

  const read = newerAccessReader(ENGINE);
  expect(read({ owner: "a", kubeconfig: "old" })).toEqual({ kubeconfig: "hunter2" });
  expect([read({ owner: "b", kubeconfig: "other" }), read({ owner: "c", kubeconfig: "old" })]).toEqual([
    undefined,
    undefined,
  ]);
  expect(fs.readdirSync(folder)).toEqual([]);
});

test("what an inline program declares is unknown until its file is found", () => {
  const inline = known({ name: "up", partial: true, inline: true });
  expect(readDeclared(ENGINE, inline)).toEqual({ known: false, because: expect.stringContaining("could not be read") });
  openDeclared(ENGINE).append([{ urn: "a", refs: [] }]);
  expect(readDeclared(ENGINE, inline)).toEqual(known([{ urn: "a", refs: [] }]));
});

test("under gRPC's header limit, the largest error fits, and its whole message is said", () => {
  const [said, message] = [[], "é".repeat(5000)];
  const fit = () => withinLimit(Object.assign(new Error(message), { reasons: [message] }), (text) => said.push(text));
  expect([fit().message, said, roomForFailedState()]).toEqual([message, [], Infinity]);

  process.env[LIMIT] = "true";
  const error = fit();
  const details = Buffer.byteLength(error.message + error.reasons.join()) + roomForFailedState();
  // The rest is for the stub, the id and the other headers.
  expect(encodeURI(error.message).length + (details * 4) / 3).toBeLessThan(8192 - 1200);
  expect(said).toEqual([message]);
});

test.each([
  ["another user of Pulumi Cloud", { backendUrl: "https://app.example/bob", lineage: "first" }, "yes"],
  ["the stack made again", { backendUrl: "https://app.example/bob", lineage: "second" }, "yes"],
  ["the stack on another backend", { backendUrl: "s3://state", lineage: "first" }, "yes"],
  ["another stack on another backend", { backendUrl: "s3://state", lineage: "second" }, "no"],
  ["a stack that could not be asked", {}, undefined],
])("whether %s made an owner label", (_who, identity, answer) => {
  const owner = newOwner({ backendUrl: "https://app.example/alice", lineage: "first", owners: [] });
  expect(madeBy({ ...identity, owners: [] }, owner)).toBe(answer);
});
