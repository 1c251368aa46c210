name: unit-tests
description: A component, and Jest tests of it that need no cluster
runtime: nodejs
