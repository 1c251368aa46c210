// Programs run in this process under Pulumi's mocks, as a user's unit tests run them.
import * as pulumi from "@pulumi/pulumi";
import { decodeProgram } from "../../provider/stored/inputs";
import { objectsOf } from "../../sdk";

/** Starts a new program. Returns the inputs of its resources by name, which fill in as they are registered. */
export async function mocked({ state = () => ({}), call = undefined, config = {}, preview = false } = {}) {
  const inputs = {};
  const newResource = (args) => {
    if (!args.type.endsWith(":Pruner")) inputs[args.name] = args.inputs;
    return { id: `${args.name}-id`, state: { ...args.inputs, ...state(args) } };
  };
  await pulumi.runtime.setMocks({ newResource, call }, "project", "stack", preview);
  pulumi.runtime.setAllConfig(config);
  return inputs;
}

export const valueOf = (output) => pulumi.output(output).promise();

/** Once a resource is registered: its manifests, and the program that the provider would get. */
export async function declared(inputs, resource) {
  await valueOf(resource.urn);
  const props = inputs[resource.__name];
  const objects = objectsOf(props);
  const { unwrapRpcSecret } = pulumi.runtime;
  const entries = Object.entries(unwrapRpcSecret(props.objects));
  const parts = Object.fromEntries(entries.map(([name, value]) => [name, unwrapRpcSecret(value)]));
  return { objects, program: decodeProgram({ objects: parts, __secrets: unwrapRpcSecret(props.__secrets) }) };
}

export const component = (name, opts) => new pulumi.ComponentResource("test:index:App", name, {}, opts);
