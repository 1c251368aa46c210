name: restart-on-config
description: Two Deployments that share a ConfigMap, and restart only for the keys that they read
runtime: nodejs
