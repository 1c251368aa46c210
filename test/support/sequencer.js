const { default: Sequencer } = require("@jest/test-sequencer");

const slow = ({ path }) => Number(/[\\/]test[\\/]pulumi[\\/]/.test(path));

/** The files that run the Pulumi CLI take longest, and would otherwise start last and finish alone. */
module.exports = class extends Sequencer {
  sort(tests) {
    return super.sort(tests).sort((a, b) => slow(b) - slow(a));
  }
};
