name: yaml
description: A YAML program, through kubesteady's plugin
runtime: yaml
packages:
  # If Pulumi finds no folder at this path, run `npm install`.
  kubesteady: ./node_modules/kubesteady/plugin

resources:
  login:
    type: kubesteady:KubeObject
    properties:
      manifest:
        apiVersion: v1
        kind: Secret
        metadata: { name: login }
        stringData:
          password:
            fn::secret: change-me-please

  shop:
    type: kubesteady:Manifests
    properties:
      files: ["k8s/**/*.yaml"]
      # Whoever scales the Deployment keeps their count.
      rules:
        - match: { kind: Deployment }
          fields: [spec.replicas]
          createOnly: true
    options:
      dependsOn: ["${login}"]

outputs:
  names: ${shop.names}
