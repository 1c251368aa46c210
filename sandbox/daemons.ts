import { spawn } from "node:child_process";
import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import * as path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UserError } from "../core/model";

/** Programs that keep running, with their logs and all their files in one folder. */
export class Daemons {
  private readonly children: ChildProcess[] = [];

  constructor(readonly folder: string) {}

  run(program: string, flags: Record<string, string>): void {
    const log = fs.openSync(this.file(`${path.basename(program)}.log`), "w");
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    this.children.push(spawn(program, args, { stdio: ["ignore", log, log] }));
  }

  /** Repeats `attempt` until it works, which shows that the program `name` has started. */
  async until<T>(name: string, attempt: () => T | Promise<T>): Promise<T> {
    for (const deadline = Date.now() + 120_000; ; await sleep(100)) {
      try {
        return await attempt();
      } catch (error) {
        const dead = this.children.find((child) => child.exitCode !== null);
        if (!dead && Date.now() < deadline) continue;
        const failed = dead ? path.basename(dead.spawnfile) : name;
        const log = fs.readFileSync(this.file(`${failed}.log`), "utf8").slice(-2000);
        throw new UserError(`${failed} did not start (${(error as Error).message}). Its log ends:\n${log}`);
      }
    }
  }

  async stop(): Promise<void> {
    const running = this.children.filter((child) => child.exitCode === null && child.signalCode === null);
    // Nothing here is worth a graceful stop, which takes the API server up to a minute.
    for (const child of running) child.kill("SIGKILL");
    await Promise.all(running.map((child) => once(child, "exit")));
  }

  file(name: string): string {
    return path.join(this.folder, name);
  }

  write(name: string, content: string | Buffer): string {
    fs.mkdirSync(path.dirname(this.file(name)), { recursive: true });
    fs.writeFileSync(this.file(name), content, { mode: 0o600 });
    return this.file(name);
  }
}
