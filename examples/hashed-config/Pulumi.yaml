name: hashed-config
description: Config with a content-hashed name, so that a change is exactly one rollout
runtime: nodejs
