// google-protobuf 3, which carries Pulumi's calls, writes a string as a JavaScript array with a number for each byte, and
// reads it a character at a time. For 100 MB that does not compress, that takes gigabytes and most of a minute. On the wire a
// string is the same as its bytes, for which the library has a quick way.
import { createRequire } from "node:module";

interface Protobuf {
  BinaryWriter: { prototype: Writer };
  BinaryReader: { prototype: Reader };
}
interface Writer {
  writeString: (this: Writer, field: number, text?: string) => void;
  writeBytes(field: number, bytes: Uint8Array): void;
}
interface Reader {
  readString: (this: Reader) => string;
  readBytes(): Uint8Array;
}

export const LONG = 2 ** 16;

let isDone = false;

/** `pulumi` is the path of the copy of @pulumi/pulumi that this process runs. */
export function speedUpLongStrings(pulumi: string): void {
  if (isDone) return;
  isDone = true;
  const { BinaryWriter, BinaryReader } = createRequire(pulumi)("google-protobuf") as Protobuf;
  const { writeString } = BinaryWriter.prototype;
  BinaryWriter.prototype.writeString = function (field, text) {
    if (text && text.length >= LONG) this.writeBytes(field, Buffer.from(text));
    else writeString.call(this, field, text);
  };
  BinaryReader.prototype.readString = function () {
    const { buffer, byteOffset, length } = this.readBytes();
    return Buffer.from(buffer, byteOffset, length).toString();
  };
}
