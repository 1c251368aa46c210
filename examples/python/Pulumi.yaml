name: python
description: A Python program, through kubesteady's plugin
runtime:
  name: python
  options: { toolchain: pip, virtualenv: venv }
packages:
  # If Pulumi finds no folder at this path, run `npm install`.
  kubesteady: ./node_modules/kubesteady/plugin
