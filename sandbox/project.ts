import { spawn } from "node:child_process";
import * as fs from "node:fs";
import * as path from "node:path";
import { UserError } from "../core/model";
import { ROOT } from "./tools";

export interface Outcome {
  readonly code: number | null;
  readonly stdout: string;
  readonly stderr: string;
  /** Both streams. */
  readonly output: string;
}

/** A folder with a Pulumi project, and the programs that act on it. */
export class Project {
  constructor(
    readonly folder: string,
    readonly env: NodeJS.ProcessEnv,
  ) {}

  /** A new project under `parent` that uses this checkout's build and packages. */
  static create(parent: string, env: NodeJS.ProcessEnv, files: Record<string, string> = {}): Project {
    const project = new Project(fs.mkdtempSync(path.join(parent, "project-")), env);
    project.write({ "package.json": "{}", ...files });
    const modules = path.join(project.folder, "node_modules");
    fs.mkdirSync(modules);
    fs.symlinkSync(ROOT, path.join(modules, "kubesteady"));
    for (const name of ["@pulumi", "@types", "typescript", "cdk8s", "cdk8s-plus-33", "constructs"]) {
      fs.symlinkSync(path.join(ROOT, "node_modules", name), path.join(modules, name));
    }
    return project;
  }

  write(files: Record<string, string>): void {
    for (const [name, content] of Object.entries(files)) {
      const file = path.join(this.folder, name);
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, content);
    }
  }

  /** Runs a program, whatever its exit code. `kubesteady` is this checkout's. */
  attempt(program: string, args: string[], env: NodeJS.ProcessEnv = {}): Promise<Outcome> {
    if (program === "kubesteady")
      return this.attempt(process.execPath, [path.join(ROOT, "dist/cli/main.js"), ...args], env);
    const child = spawn(program, args, {
      cwd: this.folder,
      env: { ...this.env, ...env },
      stdio: ["ignore", "pipe", "pipe"],
    });
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (stderr += text));
    return new Promise((resolve, reject) => {
      child.on("error", reject).on("close", (code) => resolve({ code, stdout, stderr, output: stdout + stderr }));
    });
  }

  /** Runs a program that must succeed, and returns its standard output. */
  async run(program: string, ...args: string[]): Promise<string> {
    const { code, stdout, output } = await this.attempt(program, args);
    if (code !== 0) throw new UserError(`${program} ${args.join(" ")} failed:\n${output}`);
    return stdout;
  }

  up(...args: string[]): Promise<string> {
    return this.run("pulumi", "up", "--yes", "--skip-preview", ...args);
  }
}
