name: migration-job
runtime: nodejs
description: A migration Job that runs on each release, and gates the rollout.
