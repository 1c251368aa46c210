name: helm
description: A Helm chart that stamps a random value on every render, tamed by createOnly
runtime: nodejs
