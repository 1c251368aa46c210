name: helm
description: A Helm chart with a secret value, a generated one, and a transform
runtime: nodejs
