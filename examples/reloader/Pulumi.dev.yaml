config:
  # The same list as in terraform.tf. restartedAt and Reloader's own marks need no rule: they are built in.
  kubesteady:ignoreAnnotations:
    - ^reloader\.stakater\.com/
    - ^mesh\.example\.com/
  kubesteady:ignoreLabels:
    - ^cost\.example\.com/
