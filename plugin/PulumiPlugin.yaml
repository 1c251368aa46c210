# `pulumi package add` takes a folder only if it has this file. It runs `npm install` here, and the package.json beside
# it leaves that nothing to do. Programs then start the script in this folder.
runtime:
  name: nodejs
  options:
    typescript: false
    packagemanager: npm
