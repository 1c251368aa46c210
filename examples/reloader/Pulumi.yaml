name: reloader
description: A Deployment that Reloader restarts, with rules for what controllers stamp on it
runtime: nodejs
