import { createRequire } from "node:module";
import { LONG, speedUpLongStrings } from "../../../provider/engine/long-strings";

test("Pulumi's messages have the same bytes on the wire, and read the same", () => {
  const pulumi = require.resolve("@pulumi/pulumi");
  const { Struct } = createRequire(pulumi)("google-protobuf/google/protobuf/struct_pb");
  const message = { empty: "", short: "\ufeffé😀", long: "\ufeffaé€😀\0".repeat(LONG), after: [1, "a"] };
  const write = () => Buffer.from(Struct.fromJavaScript(message).serializeBinary());
  const before = write();
  speedUpLongStrings(pulumi);
  expect(write().equals(before)).toBe(true);
  expect(Struct.deserializeBinary(new Uint8Array(before)).toJavaScript()).toEqual(message);
});
