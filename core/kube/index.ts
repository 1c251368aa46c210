// The only code that calls the Kubernetes API.
export { Client, connect } from "./client";
export { Cluster } from "./cluster";
export { about, ClusterError, isApiError } from "./errors";
export { agentFor, backoff, send } from "./http";
export type { Response } from "./http";
export { loadConnection } from "./kubeconfig";
export { secretsOfLogin } from "./login-secrets";
export { PROMPT_FILE_VARIABLE } from "./prompts";
export type { Reading } from "./reader";
export { openSession } from "./session";
export type { ClusterSession } from "./session";
