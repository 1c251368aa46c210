name: from-pulumi-kubernetes
description: A program written for pulumi-kubernetes, with only its import changed
runtime: nodejs
