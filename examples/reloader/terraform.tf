# The Terraform settings that Pulumi.dev.yaml replaces. The patterns carry over unchanged.
provider "kubernetes" {
  ignore_annotations = [
    "^reloader\\.stakater\\.com/",
    "^mesh\\.example\\.com/",
  ]
  ignore_labels = ["^cost\\.example\\.com/"]
}
