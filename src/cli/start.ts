#!/usr/bin/env node
// This is built as CommonJS, which Node starts sooner than a module.
import { loadCommand } from "./compiled.js";

void loadCommand(__dirname).main(process.argv.slice(2));
