import pulumi
import pulumi_kubesteady as kubesteady

password = pulumi.Config().get_secret("password") or pulumi.Output.secret("change-me-please")

login = kubesteady.KubeObject(
    "login",
    manifest={
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "login"},
        "stringData": {"password": password},
    },
)

shop = kubesteady.Manifests(
    "shop",
    files=["k8s/**/*.yaml"],
    # Whoever scales the Deployment keeps their count.
    rules=[{"match": {"kind": "Deployment"}, "fields": ["spec.replicas"], "create_only": True}],
    opts=pulumi.ResourceOptions(depends_on=[login]),
)

pulumi.export("names", shop.names)
