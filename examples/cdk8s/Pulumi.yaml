name: cdk8s
description: A cdk8s-plus chart with a secret Output in it
runtime: nodejs
