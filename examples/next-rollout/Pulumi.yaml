name: next-rollout
description: A chart whose version label changes without restarting its pods
runtime: nodejs
