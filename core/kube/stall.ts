import { requestTimeout } from "./http";

/** Just short of two, so that the second round of timeouts is sure to count. */
const DEADLINES_OF_PATIENCE = 1.9;
/** A failure that comes sooner than this share of the deadline costs little, so its retries may run their course. */
const SLOW = 0.1;

/**
 * Notices that the server has stopped answering, so that queued requests fail at once. Without it, each batch of a
 * large set would wait out its own deadlines.
 */
export class StallDetector {
  private lastAnswer = 0;
  /** The requests that failed slowly since the last answer, and when each began. */
  private readonly failing = new Map<object, number>();
  private stall?: { readonly error: Error; readonly until: number };

  throwIfStalled(): void {
    if (this.stall && Date.now() < this.stall.until) throw this.stall.error;
  }

  answered(): void {
    this.lastAnswer = Date.now();
    this.failing.clear();
    this.stall = undefined;
  }

  /** `request` is the same object for every attempt at one request. */
  failed(request: object, started: number, error: Error): void {
    const [now, deadline] = [Date.now(), requestTimeout()];
    if (now - started < SLOW * deadline) return;
    if (!this.failing.has(request)) this.failing.set(request, Math.max(started, this.lastAnswer));
    const silence = now - Math.min(...this.failing.values());
    // One request that hangs says nothing about the others.
    if (this.failing.size > 1 && silence >= DEADLINES_OF_PATIENCE * deadline) {
      this.stall = { error: this.stall?.error ?? error, until: now + deadline };
    }
  }
}
