#!/usr/bin/env bash
# Runs a script of the dashboard's package.json, such as build, lint or format, with the packages of its lock file.
set -euo pipefail
cd "$(dirname "$0")/../.."

npm=$(go run -C test ./testbed/tools/which npm)
PATH="$(dirname "$npm"):$PATH"

cd internal/web/ui
if ! cmp -s package-lock.json node_modules/.installed; then
	npm ci
	cp package-lock.json node_modules/.installed
fi
npm run --silent "$@"
