// The program and the cluster of the lifecycle model test.
import * as pulumi from "@pulumi/pulumi";
import { describeRef, refOf } from "../../core/model/object";
import { cluster } from "./cluster";
import { claim, configMap, namespace, secret, web, widgets } from "./manifests";
import { inNamespace, ownedBy } from "./operator";

export const IDS = ["config", "web", "password", "volume", "namespace", "inner", "crd", "database", "tenant"];
/** What is deleted with a Namespace, a CRD or an owner. */
export const CONTAINER_OF = { inner: "namespace", theirs: "namespace", database: "crd", owned: "database" };

export const emptyProgram = () => ({
  /** By id: the index of its set, or "alone" for a KubeObject. */
  places: {},
  names: ["a", "b", "c"],
  protect: [false, false, false],
  retain: {},
  allowDestroy: {},
  /** By id: which secret value it holds, if any. */
  secrets: {},
});

export class World {
  /** A deleted Namespace or CRD takes seconds to go, so the next one gets another name. */
  generation = { namespace: 0, crd: 0 };
  tenantsServed = false;

  constructor(readonly space) {}

  get tenantCrd() {
    const { crd } = widgets(`${this.space.name}-late`);
    return { ...crd, spec: { ...crd.spec, scope: "Cluster", names: { kind: "Tenant", plural: "widgets" } } };
  }

  /** Every object, by id. "theirs" is someone else's, and "owned" is the operator's claim for "database". */
  manifests(secrets = {}) {
    const value = (id) => secrets[id] && pulumi.secret(`hunter2-${id}-${secrets[id]}`);
    const inner = `${this.space.name}-${this.generation.namespace}`;
    const { crd, widget } = widgets(`${this.space.name}-${this.generation.crd}`);
    const home = (manifest) => inNamespace(this.space.name, manifest);
    const named = (name, manifest) => ({ ...manifest, metadata: { name } });
    return {
      config: home(configMap("config", { plain: "1", extra: value("config") })),
      web: home(web({ replicas: 0, env: secrets.web && [{ name: "TOKEN", value: value("web") }] })),
      password: home(secret("password", { key: `hunter2-${secrets.password}` })),
      volume: home(named("volume", claim())),
      namespace: namespace(inner),
      inner: inNamespace(inner, named("inner", claim())),
      crd,
      database: home(widget({ size: 1, password: value("database") }, { name: "database" })),
      tenant: { ...widgets(`${this.space.name}-late`).widget({}, { name: "tenant" }), kind: "Tenant" },
      theirs: inNamespace(inner, web({ name: "theirs", replicas: 0 })),
      owned: home(named(`owned-${this.generation.crd}`, claim())),
    };
  }

  /** The live objects, by id. What is being deleted, or is in something that is, counts as gone. */
  async alive() {
    const entries = Object.entries(this.manifests()).map(async ([id, manifest]) => {
      if (id === "tenant" && !this.tenantsServed) return [];
      const live = await cluster.get(refOf(manifest));
      return live && !live.metadata.deletionTimestamp ? [[id, live]] : [];
    });
    const found = Object.fromEntries((await Promise.all(entries)).flat());
    for (const [id, container] of Object.entries(CONTAINER_OF)) if (!found[container]) delete found[id];
    if (found.owned?.metadata.ownerReferences[0].uid !== found.database?.metadata.uid) delete found.owned;
    return found;
  }

  /** The name of the resource that declares each object, by id. An object waits until its container can be there. */
  declared({ places, names }, alive) {
    const resourceOf = (id) => (places[id] === "alone" ? id : names[places[id]]);
    const isPossible = (id) =>
      !CONTAINER_OF[id] || alive[CONTAINER_OF[id]] || resourceOf(id) === resourceOf(CONTAINER_OF[id]);
    return Object.fromEntries(IDS.filter((id) => resourceOf(id) && isPossible(id)).map((id) => [id, resourceOf(id)]));
  }

  /** Sets the stack's program and rules. */
  configure(stack, program, declared) {
    const manifests = this.manifests(program.secrets);
    stack.program = {};
    for (const [id, name] of Object.entries(declared)) {
      if (program.places[id] === "alone") stack.program[name] = { manifest: manifests[id] };
      else
        (stack.program[name] ??= { objects: [], protect: program.protect[program.places[id]] }).objects.push(
          manifests[id],
        );
    }
    const rulesFor = (option) =>
      IDS.filter((id) => program[option][id]).map((id) => {
        const { kind, metadata } = manifests[id];
        return { match: { kind, name: metadata.name }, [option]: true };
      });
    stack.config.rules = [...rulesFor("retain"), ...rulesFor("allowDestroy")];
  }

  /** Someone puts a workload into the Namespace, and the operator makes the database's claim. */
  async othersAct(alive) {
    const { theirs, owned } = this.manifests();
    if (alive.namespace && !alive.theirs) alive.theirs = await this.space.create(theirs);
    if (alive.database && !alive.owned)
      alive.owned = await this.space.apply(ownedBy(alive.database, owned), "operator");
  }

  async cleanUp() {
    const { crd, namespace: inner } = this.manifests();
    const objects = [crd, inner, this.tenantCrd, namespace(this.space.name)];
    await Promise.all(objects.map((object) => cluster.delete({ ref: refOf(object) })));
  }
}

export const nameOf = (object) => describeRef(refOf(object));
