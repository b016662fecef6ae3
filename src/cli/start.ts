#!/usr/bin/env node
// The package's `bin`. It is built as CommonJS, which Node starts sooner than a module.

import module from "node:module";

// From Node 22, this keeps the compiled code of what is loaded next, so that later runs start sooner.
(module as { enableCompileCache?: () => void }).enableCompileCache?.();
module.createRequire(__filename)("./command.cjs").main(process.argv.slice(2));
