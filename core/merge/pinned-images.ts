// Some admission webhooks turn `app:1` into `app:1@sha256:…`.
// An object's record shows where that happened. Without a record, only a dry run can.
import type { Json } from "../model/json";
import { endsWith } from "../model/path";
import type { Difference } from "./diff";

/** The reference without its digest, if it has both a tag and a digest. */
function tagOfPinned(image: Json | undefined): string | undefined {
  return typeof image === "string" ? /^([^@]+:[^@/]+)@/.exec(image)?.[1] : undefined;
}

/** Whether a planned change would take an image's digest away. */
export function dropsDigest({ path, before, after }: Difference): boolean {
  return endsWith(path, "image") && !!tagOfPinned(before) && typeof after === "string" && !after.includes("@");
}

/** Whether a change in a dry run's answer moves an image to another digest of the same tag. */
export function movesDigest({ before, after }: Difference): boolean {
  return tagOfPinned(before) !== undefined && tagOfPinned(before) === tagOfPinned(after);
}
