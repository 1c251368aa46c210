import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";

const root = fs.mkdtempSync(path.join(os.tmpdir(), "kubesteady-test-"));
afterAll(() => fs.rmSync(root, { recursive: true, force: true }));

/** A new folder with these files, which goes when the test file is done. */
export function folderWith(files = {}) {
  const folder = fs.mkdtempSync(path.join(root, "files-"));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(
      path.join(folder, name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }
  return folder;
}
