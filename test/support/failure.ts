/** The message with which an up fails. */
export const failureOf = (stack, options = {}) =>
  stack.up(options).then(
    () => "it succeeded",
    ({ message }) => message,
  );
