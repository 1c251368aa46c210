name: autoscaler
description: A Deployment whose replicas belong to a HorizontalPodAutoscaler
runtime: nodejs
