description: Forbids privileged containers in any kubesteady resource
runtime: nodejs
