// Pulumi tells a provider neither which command is running nor whether it leaves resources out. An up that removes the
// last resource makes the same calls as a destroy. The engine's command line says both.
import { known, unknown } from "../../core/model";
import type { Known } from "../../core/model";

export interface Command {
  readonly name: "up" | "preview" | "refresh" | "destroy";
  /** It may act on only some resources, as with `--target`, or with a flag that we do not know. */
  readonly partial: boolean;
  /** It is an up that shows a preview before it updates. */
  readonly previewsFirst?: boolean;
  /** The Automation API runs the program, in a process that the engine did not start. */
  readonly inline?: boolean;
  /** It reads other ESC environments than the stack's config names. */
  readonly overridesEnvironment?: boolean;
  readonly configFile?: string;
  readonly stack?: string;
  readonly cwd?: string;
}

/** A command that cannot be seen may leave anything out. */
export const isWhole = (command: Known<Command>) => command.known && !command.value.partial;

export const isCommand = (command: Known<Command>, name: Command["name"]) =>
  command.known && command.value.name === name;

const NAMES = new Map<string, Command["name"]>([
  ["up", "up"],
  ["update", "up"],
  ["watch", "up"],
  ["preview", "preview"],
  ["pre", "preview"],
  ["refresh", "refresh"],
  ["destroy", "destroy"],
  ["down", "destroy"],
  ["dn", "destroy"],
]);

const setOf = (names: string) => new Set(names.trim().split(/\s+/));

// The flags of those commands, up to Pulumi 3.260.
const WITH_VALUE = setOf(`
  client color config config-file cwd event-log exclude exec-agent exec-kind import-file
  import-pending-creates memprofilerate message otel-traces output override-env parallel path plan policy-pack
  policy-pack-config profiling replace save-plan secrets-provider stack target target-replace tracing tracing-header verbose`);
/** These have a value only after `=`. */
const SWITCHES = setOf(`
  attach-debugger clear-pending-creates config-path continue-on-error copilot debug diff disable-integrity-checking emoji
  exclude-dependents exclude-protected expect-no-changes fully-qualify-stack-names ignore-protect json logflow logtostderr
  neo neo-task-on-failure non-interactive preview-only refresh remove run-program show-config show-full-output
  show-policy-remediations show-reads show-replacement-steps show-sames show-secrets skip-config-validation
  skip-pending-creates skip-plugin-pre-install skip-preview strict suppress-outputs suppress-permalink suppress-progress
  target-dependents urns yes`);
const SHORT: Record<string, string> = {
  C: "cwd",
  Q: "fully-qualify-stack-names",
  c: "config",
  d: "debug",
  e: "emoji",
  f: "skip-preview",
  j: "json",
  m: "message",
  p: "parallel",
  r: "refresh",
  s: "stack",
  t: "target",
  v: "verbose",
  x: "exclude",
  y: "yes",
};

const isListed = (flag: string) => WITH_VALUE.has(flag) || SWITCHES.has(flag);

/** `-yt=a` is `--yes` and `--target=a`. */
function spellOut(letters: string): string[] {
  const [letter, rest] = [letters.charAt(0), letters.slice(1)];
  const flag = SHORT[letter] ?? letter;
  if (rest === "" || rest.startsWith("=")) return [`--${flag}${rest}`];
  return WITH_VALUE.has(flag) ? [`--${flag}=${rest}`] : [`--${flag}`, ...spellOut(rest)];
}

/** By the rules of pflag, which Pulumi uses. `util.parseArgs` has others for `-s=prod` and `-r=false`. */
function readArgs(args: readonly string[]): { words: string[]; flags: Map<string, string> } {
  const [rest, words, flags] = [[...args], [] as string[], new Map<string, string>()];
  for (let arg = rest.shift(); arg !== undefined && arg !== "--"; arg = rest.shift()) {
    if (arg.startsWith("--")) {
      const [flag = "", value] = arg.slice(2).split(/=(.*)/s);
      flags.set(flag, value ?? (WITH_VALUE.has(flag) ? rest.shift() : undefined) ?? "true");
      // The word after it may be its value, and not the command.
      if (!isListed(flag) && value === undefined && words.length === 0) words.push(arg);
    } else if (/^-./s.test(arg)) rest.unshift(...spellOut(arg.slice(1)));
    else words.push(arg);
  }
  return { words, flags };
}

/** `args` are those after `pulumi`. Any flag can also be in `env`, as PULUMI_OPTION_CONFIG_FILE is. */
export function parseCommand(args: readonly string[], env: NodeJS.ProcessEnv = {}): Known<Command> {
  const { words, flags } = readArgs(args);
  const name = NAMES.get(words[0] ?? "");
  if (!name) return unknown("Pulumi's command line is not one that kubesteady knows");
  const valueOf = (flag: string) =>
    flags.get(flag) ?? (env[`PULUMI_OPTION_${flag.toUpperCase().replaceAll("-", "_")}`] || undefined);
  const isOn = (flag: string) => !/^(false|f|0)$/i.test(valueOf(flag) ?? "false");
  return known({
    name,
    partial:
      ["target", "target-replace", "exclude"].some((flag) => valueOf(flag) !== undefined) ||
      isOn("exclude-protected") ||
      ![...flags.keys()].every(isListed),
    previewsFirst: name === "up" && words[0] !== "watch" && !isOn("skip-preview"),
    inline: flags.has("client") || undefined,
    overridesEnvironment: valueOf("override-env") !== undefined || undefined,
    configFile: valueOf("config-file"),
    stack: valueOf("stack") ?? (env.PULUMI_STACK || undefined),
    cwd: valueOf("cwd"),
  });
}

/**
 * For a command line that has lost its quotes, as `ps` prints it. A value runs up to the next word that looks like a flag.
 * Such a word inside a value is read as a flag, which at worst makes a whole run count as partial.
 */
export function parseUnquotedCommand(line: string, env: NodeJS.ProcessEnv = {}): Known<Command> {
  const [start = "", ...parts] = ` ${line}`.split(/\s+(?=--?[a-z])/i);
  let name = start.trim().split(" ")[0];
  const flags = parts.flatMap((part) => {
    const [flag = "", ...words] = part.trimEnd().split(" ");
    const takesValue = readArgs(["up", flag, "value"]).words.length === 1;
    const nameAt = name ? -1 : words.findIndex((word, index) => index >= Number(takesValue) && NAMES.has(word));
    if (nameAt >= 0) name = words.splice(nameAt)[0];
    return takesValue ? [flag, words.join(" ")] : flag.includes("=") ? [flag, ...words].join(" ") : flag;
  });
  // Where flags come first, a word of a value may pass for the command.
  const names = new Set(line.split(" ").flatMap((word) => NAMES.get(word) ?? []));
  if (!start.trim() && names.size > 1) return unknown("Pulumi's command line can be read in more than one way");
  const command = parseCommand([name ?? "", ...flags], env);
  // A stack that follows a message may be a part of it. The stack is found by its name and its state then.
  const followsMessage = /(^| )(-[a-z]*m|--message)\b.* (-[a-z]*s|--stack)/i.test(line);
  return command.known && followsMessage ? known({ ...command.value, stack: undefined }) : command;
}
