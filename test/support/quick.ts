/**
 * Settings for every test's stack. The stand-in's pods never fail once they are ready, so to watch them for ten seconds
 * would show nothing. A short time still takes each wait through the same steps. On a real node, the defaults hold.
 */
export const QUICK = globalThis.kubelet === "real" ? {} : { stableFor: "0.1" };
