// The Pulumi schema, from the classes that Node programs import. Their comments become its descriptions.
import * as fs from "node:fs";
import * as path from "node:path";
import ts from "typescript";
import { COMPONENTS, NOT_DATA, tokenOf } from "../components";
import { SchemaTypes } from "./types";

/** Their SDKs would otherwise be version 0.0.0. */
const SDK_LANGUAGES = ["python", "go", "csharp", "nodejs"];

/** A public field of one of our own classes. Methods cannot cross. */
function isOutput({ valueDeclaration: field }: ts.Symbol): boolean {
  return (
    field !== undefined &&
    ts.isPropertyDeclaration(field) &&
    !field.getSourceFile().isDeclarationFile &&
    !(ts.getCombinedModifierFlags(field) & ts.ModifierFlags.NonPublicAccessibilityModifier)
  );
}

/** `root` is the checkout. */
export function generateSchema(root: string) {
  const readJson = (name: string) =>
    JSON.parse(fs.readFileSync(path.join(root, name), "utf8")) as Record<string, unknown>;
  const { options } = ts.convertCompilerOptionsFromJson(readJson("tsconfig.json").compilerOptions, root);
  const entry = path.join(root, "sdk/index.ts");
  const program = ts.createProgram([entry], options);
  const checker = program.getTypeChecker();
  const source = program.getSourceFile(entry);
  const sdk = source && checker.getSymbolAtLocation(source);
  const types = new SchemaTypes(checker);

  const resources = COMPONENTS.map((name) => {
    const exported = sdk && checker.tryGetMemberInModuleExports(name, sdk);
    const symbol = exported && checker.getAliasedSymbol(exported);
    const args = symbol && checker.getTypeOfSymbol(symbol).getConstructSignatures()[0]?.parameters[1];
    if (!symbol || !args) throw new Error(`${entry} exports no class ${name} that takes args.`);
    const data = checker.getPropertiesOfType(checker.getTypeOfSymbol(args)).filter((arg) => !(arg.name in NOT_DATA));
    const inputs = types.object(data);
    const resource = {
      isComponent: true,
      description: types.describe(symbol),
      inputProperties: inputs.properties,
      requiredInputs: inputs.required,
      ...types.object(checker.getDeclaredTypeOfSymbol(symbol).getProperties().filter(isOutput)),
    };
    return [tokenOf(name), resource] as const;
  });

  const { name, version, description, keywords, license } = readJson("package.json");
  const language = Object.fromEntries(SDK_LANGUAGES.map((each) => [each, { respectSchemaVersion: true }]));
  const about = { name, version, description, keywords, license, language };
  return { ...about, resources: Object.fromEntries(resources), types: types.named };
}
