# Copy into .gitlab-ci.yml. Set these CI/CD variables: PULUMI_ACCESS_TOKEN, KUBECONFIG (of type file), and
# GITLAB_TOKEN (a project access token with the api scope).
.kubesteady:
  image:
    name: pulumi/pulumi-nodejs:latest
    entrypoint: [""]
  before_script:
    - npm ci

preview:
  extends: .kubesteady
  interruptible: true
  rules:
    # A reviewer lets a delete or a replacement through with the label allow-delete, and then runs a new pipeline.
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)allow-delete(,|$)/
      variables: { FAIL_ON: "" }
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: { FAIL_ON: "delete,replace" }
  script:
    - npx --no -- kubesteady preview --stack prod --comment --fail-on "$FAIL_ON"

drift:
  extends: .kubesteady
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - npx --no -- kubesteady drift --stack prod --suggest --fail-on drift
