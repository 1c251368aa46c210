encryptionsalt: v1:YdQu5rQ6JCA=:v1:7uZ2APUrNzEvUlqr:fPrd+SeUVXZPtfVe0epfkjf2EcKEww==
config:
  kubesteady:ignoreAnnotations:
    - ^example\.com/stamp$
  kubesteady:undeclared: remove
  kubesteady:onFailure: rollback
  # No container runs in the demo, so there is little to watch.
  kubesteady:stableFor: 1
