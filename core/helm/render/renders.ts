// Renders a chart, and renders it again wherever a second look tells more about the first.
import { isCrd } from "../../kinds/kinds";
import type { Cluster } from "../../kube/cluster";
import { catchApiError } from "../../kube/errors";
import { isLive } from "../../kube/reader";
import { UserError } from "../../model/errors";
import { equal } from "../../model/json";
import type { Pointer } from "../../model/json";
import { marksOf } from "../../model/marks";
import { refOf } from "../../model/object";
import type { KubeDocument } from "../../model/object";
import { isInstalledByHelm, isInstallHook } from "../../model/release";
import { parseDocuments } from "../../sources/yaml";
import type { ChartArgs } from "./args";
import type { Capabilities } from "./capabilities";
import { templateText } from "./chart";
import type { Chart } from "./chart";
import { atNextRevision, forEditedCopy, mayGenerate, withStandIns } from "./predictable";
import { makeDummyAuthority } from "./dummy-authority";
import { holdsPem, withDummyKeys, withDummyValues, withoutSecretValues } from "./dummy-secrets";
import { runHelm, templateOffline, templateOnline } from "./helm";
import type { Template } from "./helm";
import { IN_CRDS_FOLDER, OutputReader } from "./output";
import type { Rendered } from "./output";
import type { LookupProxy, View } from "./proxy";
import { textsAt } from "./secrecy";
import type { Values } from "./values";

export interface Renders {
  /** What Helm would apply now. */
  readonly objects: Rendered[];
  /** The same from the predictable copy of the chart. */
  readonly predictable: Rendered[];
  /** A first install of that copy, with no cluster to ask. Absent if the chart refuses that. */
  readonly offline?: Rendered[];
  /** With dummies for the secrets. Absent if there are none, and empty if the chart cannot do without the real ones. */
  readonly dummy?: Rendered[];
  /** The chart refused the dummies, so `dummy` was rendered with some secrets left out. */
  readonly dummyLacksSecrets?: boolean;
  /** With one more key in each secret map. */
  readonly dummyKeys?: Rendered[];
  /** The predictable copy with another `.Release.Revision`. Absent if the chart does not read that. */
  readonly nextRevision?: Rendered[];
  /** The chart reads `.Release.IsUpgrade`, and was told true. */
  readonly asUpgrade?: boolean;
  /** The same as an install, if these are of an upgrade and its install hooks may differ. */
  readonly retry?: Renders;
  readonly upgradeProblem?: string;
  readonly renderProblem?: string;
}

export interface Online {
  readonly cluster: Cluster;
  readonly proxy: LookupProxy;
  /** What an object is called once `transform` has seen it. */
  readonly finalForm?: (manifest: KubeDocument) => Promise<KubeDocument | undefined>;
}

interface Surroundings {
  readonly scratch: string;
  readonly capabilities: Capabilities;
  readonly online?: Online;
}

/** How many of a release's objects have to be missing for it to count as new. */
const MAX_SAMPLED = 10;

/** A chart's refusal as a result. */
const attempt = <T>(render: Promise<T>) =>
  render.catch((error: unknown) => (error instanceof UserError ? error : Promise.reject(error as Error)));
const ifRendered = (result: Rendered[] | UserError) => (result instanceof UserError ? undefined : result);

export class Renderer {
  private readonly reader: OutputReader;
  private readonly request: Template;
  /** Absent if the chart generates nothing. */
  private readonly predictableRequest?: Template;
  private readonly nextRevisionRequest?: Template;
  /** The text in which the chart may name an API. */
  private readonly namesApis: string;
  /** Absent if the chart asks nothing that only the cluster can answer. */
  private proxy?: LookupProxy;
  private readonly readsIsUpgrade: boolean;
  private isUpgrade = true;
  private readonly hasCrds: boolean;
  /** What is in crds/, from the offline render. Helm takes longer to check it online than to render all the rest. */
  private crds?: Promise<Rendered[] | undefined>;

  constructor(
    private readonly args: ChartArgs & Template,
    chart: Chart,
    values: Values,
    private readonly surroundings: Surroundings,
  ) {
    const { scratch, capabilities, online } = surroundings;
    this.reader = new OutputReader(chart, args.namespace);
    this.request = args;
    this.hasCrds = [...chart.files.keys()].some((name) => IN_CRDS_FOLDER.test(name));
    // A render costs time, so none is made for a feature that neither the chart nor its values mention.
    const text = `${templateText(chart)}\n${values.text}`;
    const mentions = (word: RegExp) => values.text === undefined || word.test(text);
    if (values.text === undefined || mayGenerate(text))
      this.predictableRequest = forEditedCopy(args, chart, scratch, withStandIns);
    if (text.includes(".Release.Revision"))
      this.nextRevisionRequest = forEditedCopy(args, chart, scratch, atNextRevision);
    // A chart may also print or pass on `.Release` as a whole.
    this.readsIsUpgrade = mentions(/Is(Upgrade|Install)|\.Release(?![.\w])/);
    const readsApis = mentions(/APIVersions|\.Capabilities(?![.\w])/);
    this.namesApis = readsApis ? `${text} ${args.apiVersions.join(" ")}` : "";
    // `--kube-version` loses the "+" of a minor version, and in some versions of Helm a suffix such as "-eks".
    const readsSuffix = /[-+]/.test(capabilities.version?.gitVersion ?? "") && mentions(/KubeVersion/);
    if (this.readsIsUpgrade || readsApis || readsSuffix || mentions(/lookup/)) this.proxy = online?.proxy;
    this.proxy?.catalog.expectKindsIn(`${text} CustomResourceDefinition`);
  }

  /** `secrets` are the secret parts of the values. */
  async renderAll(secrets: readonly Pointer[]): Promise<Renders> {
    const { request, predictableRequest, proxy } = this;
    const offlineRendering = attempt(this.renderOffline(predictableRequest ?? request));
    if (this.hasCrds)
      this.crds = offlineRendering.then(
        (all) => ifRendered(all)?.filter(({ inCrds }) => inCrds),
        () => undefined,
      );
    const [first, offlineResult] = await Promise.all([
      (proxy ?? predictableRequest) ? attempt(this.render(request)) : offlineRendering,
      offlineRendering,
    ]);
    const offline = ifRendered(offlineResult);
    const settled = await attempt(this.settle(first, offline));
    if (settled instanceof UserError) {
      if (!proxy || !offline) throw settled;
      this.proxy = undefined;
      return { ...(await this.renderAll(secrets)), renderProblem: settled.message };
    }
    const renders = { ...settled, ...(await this.renderBeside(settled.objects, offline, secrets)) };

    // The objects of an install that failed exist too. Only the state tells it from one that succeeded.
    const asUpgrade = proxy !== undefined && this.readsIsUpgrade && this.isUpgrade;
    if (!asUpgrade || (offline && equal(installHooksIn(offline), installHooksIn(renders.predictable))))
      return { ...renders, asUpgrade };
    const install = ifRendered(await attempt(this.renderInstall()));
    return { ...renders, asUpgrade, retry: install && (await this.renderBeside(install, offline, secrets)) };
  }

  /** Adds the renders that `objects` is compared with. */
  private async renderBeside(
    objects: Rendered[],
    offline: Rendered[] | undefined,
    secrets: readonly Pointer[],
  ): Promise<Renders> {
    const { request, predictableRequest, proxy } = this;
    const renderPredictable = async () => {
      // Equal text was parsed once, so this compares the two outputs.
      const isConstant = objects.length === offline?.length && objects.every((object, i) => object === offline[i]);
      if (!predictableRequest || isConstant) return objects;
      if (!proxy && offline) return offline;
      return this.render(predictableRequest).catch(() => this.render(request));
    };
    const { values } = this.args;
    const hasSecrets = secrets.length > 0 || (proxy?.secrets.length ?? 0) > 0;
    const moreKeys = withDummyKeys(values, secrets);
    const [predictable, dummy, dummyKeys, nextRevision] = await Promise.all([
      renderPredictable(),
      hasSecrets ? this.renderDummy(secrets) : undefined,
      moreKeys && attempt(this.render({ ...request, values: moreKeys })).then(ifRendered),
      this.nextRevisionRequest && attempt(this.render(this.nextRevisionRequest)).then(ifRendered),
    ]);
    return { objects, predictable, offline, ...dummy, dummyKeys, nextRevision };
  }

  /** Any render that has not seen the secrets shows which fields are free of them. The closer it is, the more it shows. */
  private async renderDummy(secrets: readonly Pointer[]): Promise<Pick<Renders, "dummy" | "dummyLacksSecrets">> {
    const { request, proxy } = this;
    const lookedUp = proxy?.secrets ?? [];
    const texts = [...textsAt(this.args.values, secrets), ...lookedUp.flatMap((secret) => textsAt(secret, [["data"]]))];
    const authority = texts.some(holdsPem) ? await makeDummyAuthority(this.surroundings.scratch) : undefined;
    if (proxy) proxy.dummyAuthority = authority;
    const withDummies = { ...request, values: withDummyValues(this.args.values, secrets, authority) };
    const dummy = ifRendered(await attempt(this.render(withDummies, "dummy")));
    if (dummy) return { dummy };

    const withoutValues = { ...request, values: withoutSecretValues(this.args.values, secrets) };
    const fallbacks = [
      ...(lookedUp.length > 0 ? [() => this.renderOffline(withDummies)] : []),
      ...(secrets.length > 0 ? [() => this.render(withoutValues, "dummy")] : []),
      ...(secrets.length > 0 && proxy ? [() => this.renderOffline(withoutValues)] : []),
    ];
    for (const render of fallbacks) {
      const result = ifRendered(await attempt(render()));
      if (result) return { dummy: result, dummyLacksSecrets: true };
    }
    return { dummy: [] };
  }

  /** The first render supposes an upgrade, as most are, and knows nothing of the chart's CRDs. This corrects both. */
  private async settle(
    first: Rendered[] | UserError,
    offline: Rendered[] | undefined,
  ): Promise<Pick<Renders, "objects" | "upgradeProblem">> {
    const sample = ifRendered(first) ?? offline;
    const addsApis = this.proxy?.catalog.addDefinitions(await this.ownDefinitions(sample));
    const mayBeInstall = this.proxy !== undefined && this.readsIsUpgrade;
    if (mayBeInstall && sample && !(await this.exists(sample))) return { objects: await this.renderInstall() };

    const upgrade = addsApis ? await attempt(this.render(this.request)) : first;
    if (upgrade instanceof UserError) {
      if (!mayBeInstall) throw upgrade;
      const objects = await this.renderInstall();
      return { objects, upgradeProblem: sample || (await this.exists(objects)) ? upgrade.message : undefined };
    }
    const isInstall = mayBeInstall && !sample && !(await this.exists(upgrade));
    return { objects: isInstall ? await this.renderInstall() : upgrade };
  }

  private renderInstall(): Promise<Rendered[]> {
    this.isUpgrade = false;
    return this.render(this.request);
  }

  private async ownDefinitions(rendered: Rendered[] | undefined): Promise<KubeDocument[]> {
    if (this.args.skipCrds) return [];
    if (rendered)
      return rendered
        .filter(({ role }) => role === "crd")
        .map(({ manifest }) => manifest)
        .filter(isCrd);
    // The chart may have failed for want of them. Helm 3 prints the files with nothing between them.
    const output = await runHelm(["show", "crds", "--", this.request.location]).catch(() => "");
    const documents = parseDocuments(output.replace(/^(?=apiVersion:)/gm, "---\n"), "the chart's CRDs");
    return documents.map(({ value }) => value as KubeDocument);
  }

  /** A program cannot read its stack's state, so the cluster says whether the release is installed. */
  private async exists(rendered: readonly Rendered[]): Promise<boolean> {
    if (!this.surroundings.online) return false;
    const { cluster, finalForm } = this.surroundings.online;
    // A hook of the same name may have made an object before an install that then failed.
    const hooks = new Set(rendered.filter(({ role }) => role === "hook").map(({ manifest }) => nameOf(manifest)));
    const sample = rendered
      .filter(({ role, manifest }) => role === "object" && !hooks.has(nameOf(manifest)))
      .map(({ manifest }) => manifest)
      .toReversed()
      .slice(0, MAX_SAMPLED);
    const anyInstalled = async (manifests: (KubeDocument | undefined)[]) => {
      const reads = manifests.flatMap((manifest) => (manifest ? catchApiError(cluster.get(refOf(manifest))) : []));
      return (await Promise.all(reads)).some((live) => isLive(live) && isInstalled(live));
    };
    if ((await anyInstalled(sample.slice(0, 1))) || (await anyInstalled(sample.slice(1)))) return true;
    return finalForm !== undefined && anyInstalled(await Promise.all(sample.map(finalForm)));
  }

  private async render(request: Template, view: View = "real"): Promise<Rendered[]> {
    if (!this.proxy) return this.renderOffline(request);
    const { proxy, isUpgrade } = this;
    const crds = await this.crds;
    const skipCrds = request.skipCrds || crds !== undefined;
    return this.reader.read(await templateOnline({ ...request, skipCrds }, proxy, view, isUpgrade), crds);
  }

  private async renderOffline(request: Template): Promise<Rendered[]> {
    const { catalog, version } = this.surroundings.capabilities;
    return this.reader.read(await templateOffline(request, version?.gitVersion, catalog.namesIn(this.namesApis)));
  }
}

const installHooksIn = (rendered: readonly Rendered[]) =>
  rendered.map(({ manifest }) => manifest).filter(isInstallHook);
const isInstalled = (live: KubeDocument) => marksOf(live).stack !== undefined || isInstalledByHelm(live);
const nameOf = ({ kind, metadata }: KubeDocument) => `${kind}/${metadata.name}`;
