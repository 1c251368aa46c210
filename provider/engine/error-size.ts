// A failed call's message and state travel in a gRPC trailer. grpc-go is about to limit that to 8 KB, and does so today
// if a variable is set. Pulumi drops a larger one whole, and with it the reason for the failure.

const isLimited = () => /^true$/i.test(process.env.GRPC_GO_EXPERIMENTAL_ENABLE_8KB_DEFAULT_HEADER_LIST_SIZE ?? "");

// The message is there three times, once percent-encoded. The rest is in base64, with the provider's stub.
const MESSAGE_BYTES = 450;
const STATE_CHARACTERS = 3000;

export const roomForFailedState = () => (isLimited() ? STATE_CHARACTERS : Infinity);

function cut(text: string): string {
  const bytes = Buffer.from(text);
  return bytes.length <= MESSAGE_BYTES ? text : `${bytes.subarray(0, MESSAGE_BYTES).toString()}...`;
}

/** Cuts an error's message to what Pulumi will take, and passes the whole of it to `say`. */
export function withinLimit(error: Error & { reasons?: string[] }, say: (text: string) => void): Error {
  if (!isLimited() || cut(error.message) === error.message) return error;
  say(error.message);
  return Object.assign(error, { message: cut(error.message), reasons: error.reasons?.map(cut) });
}
