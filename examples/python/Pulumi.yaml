name: python
description: A Python program, through kubesteady's plugin
runtime:
  name: python
  options: { toolchain: pip, virtualenv: venv }
packages:
  kubesteady: ./node_modules/kubesteady/plugin
