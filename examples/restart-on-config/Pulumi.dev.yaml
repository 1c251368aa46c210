config:
  kubesteady:restartOnConfigChange: true
