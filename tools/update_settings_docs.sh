#!/usr/bin/env bash
# Writes the reference pages and the JSON Schema afresh. Build first; BUILD_DIR names another build folder.
set -euo pipefail
cd "$(dirname "$0")/.."

"${BUILD_DIR:-build}/warpsim" settings --markdown docs/settings.md --counters docs/counters.md --schema configs/schema/gpu.schema.json
