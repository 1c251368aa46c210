config:
  kubesteady:rules:
    - labels: [^helm\.sh/chart$]
      withNextRollout: true
