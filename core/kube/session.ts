import type { Access } from "../model/state";
import { connect } from "./client";
import { Cluster } from "./cluster";
import { Reader } from "./reader";

/** One set of credentials for one cluster, with the reads that its users share. */
export interface ClusterSession {
  readonly cluster: Cluster;
  readonly reader: Reader;
}

export function openSession(access: Access): ClusterSession {
  const cluster = new Cluster(connect(access));
  return { cluster, reader: new Reader(cluster) };
}
