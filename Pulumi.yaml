name: kubesteady-demo
description: The stack that `npm start` runs in the sandbox
runtime:
  name: nodejs
  options:
    typescript: false
main: dist/sandbox/demo/program.js
